// This file runs gemm as an expression. A column-major matrix is its transpose as a tensor, so C is
// B @ A.

#include <utility>

#include "blas/routines/scaled_product.hpp"
#include "graph/overlap.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::blas {
namespace {

using graph::DType;

struct Matrices {
  const void* first;
  int64_t leading;
  int64_t stride = 0;
};

/// alpha and beta are of the type that A is computed in.
struct Gemm {
  ocblas_operation_t opa;
  ocblas_operation_t opb;
  int64_t m;
  int64_t n;
  int64_t k;
  const void* alpha;
  Matrices a;
  Matrices b;
  const void* beta;
  Matrices c;
  int64_t batch = 1;
};

/// `rows` and `columns` are those of each matrix after `op` is applied.
Operand batch_operand(const char* name, DType dtype, ocblas_operation_t op, int64_t rows,
                      int64_t columns, const Matrices& matrices, int64_t batch) {
  ocblas_tensor_t tensor{.data = const_cast<void*>(matrices.first),
                         .base = nullptr,
                         .capacity = 0,
                         .dtype = static_cast<int32_t>(dtype),
                         .rank = 3,
                         .shape = {batch, columns, rows},
                         .strides = {matrices.stride, matrices.leading, 1}};
  if (op != OCBLAS_OP_N) std::swap(tensor.strides[1], tensor.strides[2]);
  return {name, tensor};
}

void check_dimensions(const Gemm& given) {
  check_operation("opa", given.opa);
  check_operation("opb", given.opb);
  check_size("m", given.m);
  check_size("n", given.n);
  check_size("k", given.k);
  check_size("batch", given.batch);
  check_leading_dimension("lda", given.a.leading, given.opa == OCBLAS_OP_N ? given.m : given.k);
  check_leading_dimension("ldb", given.b.leading, given.opb == OCBLAS_OP_N ? given.k : given.n);
  check_leading_dimension("ldc", given.c.leading, given.m);
}

/// The expression would refuse this too, but could not name the arguments.
void check_batches_apart(const Gemm& given, const Operand& c) {
  if (given.batch == 1) return;
  const compiler::Variable variable{"C"};
  const Tensor tensor(variable, *c.arg().tensor);
  if (tensor.is_too_wide || self_overlap(tensor.view) != graph::Overlap::yes) return;
  throw Refusal(OCBLAS_STATUS_OVERLAP,
                format_text("sc is {}, so the {} matrices of C share elements; each is {} by {}, "
                            "and ldc is {}",
                            given.c.stride, given.batch, given.m, given.n, given.c.leading));
}

template <class Real>
void gemm(const Call& call, const Gemm& given,
          ProductTypes types = {kDTypeOf<Real>, kDTypeOf<Real>}) {
  static SharedExpression& plain = parsed("C = B @ A");
  static const ScaledProduct scaled("C", "B @ A");
  check_dimensions(given);
  if (given.m == 0 || given.n == 0 || given.batch == 0) return;
  const Operand alpha = scalar_operand(call, "alpha", static_cast<const Real*>(given.alpha));
  const Operand beta = scalar_operand(call, "beta", static_cast<const Real*>(given.beta));
  const bool has_product = given.k != 0 && !is_host_zero(alpha);
  if (!has_product && is_host_value(beta, 1)) return;

  const Operand c =
      batch_operand("C", types.output, OCBLAS_OP_N, given.m, given.n, given.c, given.batch);
  check_batches_apart(given, c);
  if (!has_product) return scaled.scale_only(call, beta, c);
  const Operand a =
      batch_operand("A", types.factors, given.opa, given.m, given.k, given.a, given.batch);
  const Operand b =
      batch_operand("B", types.factors, given.opb, given.k, given.n, given.b, given.batch);
  check_not_in_place({"C", given.c.first}, {"A", given.a.first});
  check_not_in_place({"C", given.c.first}, {"B", given.b.first});
  if (is_host_value(alpha, 1) && is_host_zero(beta)) return run(call, plain, a, b, c);
  scaled.run(call, alpha, a, b, beta, c);
}

void gemm_ex(const Call& call, const Gemm& given, ocblas_dtype_t atype, ocblas_dtype_t btype,
             ocblas_dtype_t ctype) {
  const ProductTypes types =
      checked_types({"A", "B", "C"}, {{{"atype", atype}, {"btype", btype}, {"ctype", ctype}}});
  types.factors == DType::f64 ? gemm<double>(call, given) : gemm<float>(call, given, types);
}

}  // namespace
}  // namespace ocblas::blas

using namespace ocblas::blas;

ocblas_status_t ocblas_sgemm(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb,
                             int64_t m, int64_t n, int64_t k, const float* alpha, const float* A,
                             int64_t lda, const float* B, int64_t ldb, const float* beta, float* C,
                             int64_t ldc) {
  return guarded(__func__, [&] {
    gemm<float>(Call(handle), {opa, opb, m, n, k, alpha, {A, lda}, {B, ldb}, beta, {C, ldc}});
  });
}

ocblas_status_t ocblas_dgemm(ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb,
                             int64_t m, int64_t n, int64_t k, const double* alpha, const double* A,
                             int64_t lda, const double* B, int64_t ldb, const double* beta,
                             double* C, int64_t ldc) {
  return guarded(__func__, [&] {
    gemm<double>(Call(handle), {opa, opb, m, n, k, alpha, {A, lda}, {B, ldb}, beta, {C, ldc}});
  });
}

ocblas_status_t ocblas_gemm_ex(ocblas_handle_t handle, ocblas_operation_t opa,
                               ocblas_operation_t opb, int64_t m, int64_t n, int64_t k,
                               const void* alpha, const void* A, ocblas_dtype_t atype, int64_t lda,
                               const void* B, ocblas_dtype_t btype, int64_t ldb, const void* beta,
                               void* C, ocblas_dtype_t ctype, int64_t ldc) {
  return guarded(__func__, [&] {
    gemm_ex(Call(handle), {opa, opb, m, n, k, alpha, {A, lda}, {B, ldb}, beta, {C, ldc}}, atype,
            btype, ctype);
  });
}

ocblas_status_t ocblas_sgemm_strided_batched(ocblas_handle_t handle, ocblas_operation_t opa,
                                             ocblas_operation_t opb, int64_t m, int64_t n,
                                             int64_t k, const float* alpha, const float* A,
                                             int64_t lda, int64_t sa, const float* B, int64_t ldb,
                                             int64_t sb, const float* beta, float* C, int64_t ldc,
                                             int64_t sc, int64_t batch) {
  return guarded(__func__, [&] {
    gemm<float>(Call(handle),
                {opa, opb, m, n, k, alpha, {A, lda, sa}, {B, ldb, sb}, beta, {C, ldc, sc}, batch});
  });
}

ocblas_status_t ocblas_dgemm_strided_batched(ocblas_handle_t handle, ocblas_operation_t opa,
                                             ocblas_operation_t opb, int64_t m, int64_t n,
                                             int64_t k, const double* alpha, const double* A,
                                             int64_t lda, int64_t sa, const double* B, int64_t ldb,
                                             int64_t sb, const double* beta, double* C, int64_t ldc,
                                             int64_t sc, int64_t batch) {
  return guarded(__func__, [&] {
    gemm<double>(Call(handle),
                 {opa, opb, m, n, k, alpha, {A, lda, sa}, {B, ldb, sb}, beta, {C, ldc, sc}, batch});
  });
}

ocblas_status_t ocblas_gemm_strided_batched_ex(
    ocblas_handle_t handle, ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n,
    int64_t k, const void* alpha, const void* A, ocblas_dtype_t atype, int64_t lda, int64_t sa,
    const void* B, ocblas_dtype_t btype, int64_t ldb, int64_t sb, const void* beta, void* C,
    ocblas_dtype_t ctype, int64_t ldc, int64_t sc, int64_t batch) {
  return guarded(__func__, [&] {
    gemm_ex(Call(handle),
            {opa, opb, m, n, k, alpha, {A, lda, sa}, {B, ldb, sb}, beta, {C, ldc, sc}, batch},
            atype, btype, ctype);
  });
}
