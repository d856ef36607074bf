// This file runs gemm as an expression. A column-major matrix is its transpose as a tensor, so C is
// B @ A. A list of matrices by a list of vectors is such a product too.

#include "blas/routines/entry.hpp"
#include "blas/routines/scaled_product.hpp"
#include "blas/routines/structured_operands.hpp"
#include "blas/runtime/direct_launch.hpp"
#include "graph/overlap.hpp"
#include "ptxgen/text.hpp"
#include "templates/structured/plan.hpp"

namespace ocblas::blas {
namespace {

using graph::DType;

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

Matrices listed(const void* list, int64_t leading) {
  return {list, leading, 1, {.is_listed = true}};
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

void multiply(const Call& call, const Gemm& given, ProductTypes types, const Operand& alpha,
              const Operand& beta) {
  static SharedExpression& plain = parsed("C = B @ A");
  const Operand a =
      batch_operand("A", types.factors, given.opa, given.m, given.k, given.a, given.batch);
  const Operand b =
      batch_operand("B", types.factors, given.opb, given.k, given.n, given.b, given.batch);
  const Operand c =
      batch_operand("C", types.output, OCBLAS_OP_N, given.m, given.n, given.c, given.batch);
  if (is_host_value(alpha, 1) && is_host_zero(beta)) return run(call, plain, a, b, c);
  matrix_product().run(call, alpha, a, b, beta, c);
}

void gemm(const Call& call, const Gemm& given, ProductTypes types) {
  check_dimensions(given);
  if (given.m == 0 || given.n == 0 || given.batch == 0) return;
  const Operand alpha = scalar_operand(call, "alpha", computed_dtype(types.factors), given.alpha);
  const Operand beta = scalar_operand(call, "beta", computed_dtype(types.factors), given.beta);
  const bool has_product = given.k != 0 && !is_host_zero(alpha);
  if (!has_product && is_host_value(beta, 1)) return;

  const Operand c =
      batch_operand("C", types.output, OCBLAS_OP_N, given.m, given.n, given.c, given.batch);
  check_batches_apart(given, c);
  if (!has_product) return matrix_product().scale_only(call, beta, c);
  check_not_in_place({"C", given.c.first}, {"A", given.a.first});
  check_not_in_place({"C", given.c.first}, {"B", given.b.first});
  multiply(call, given, types, alpha, beta);
}

/// The dimensions have been checked. `names` are those of A, B and C.
void multiply_lists(const Call& call, const Gemm& given, ProductTypes types,
                    const std::array<const char*, 3>& names) {
  if (given.m == 0 || given.n == 0 || given.batch == 0) return;
  check_order("batch", given.batch);
  const BlasScalar alpha(call, "alpha", computed_dtype(types.factors), given.alpha);
  const BlasScalar beta(call, "beta", computed_dtype(types.factors), given.beta);
  const bool has_product = given.k != 0 && !alpha.is_zero();
  if (!has_product && beta.is_one()) return;
  const auto matrix = [&](const Matrices& own, int64_t rows, int64_t columns) {
    return graph::BandView::dense(own.first, types.output, rows, columns,
                                  std::abs(std::max(own.leading, -INT64_MAX)));
  };
  const auto list = [&](const char* name, const Matrices& own, ocblas_operation_t op, int64_t rows,
                        int64_t columns) {
    check_listed_size(name,
                      op == OCBLAS_OP_N ? matrix(own, rows, columns) : matrix(own, columns, rows));
    return Region::list(name, own.first, given.batch);
  };
  const std::array regions{
      has_product ? list(names[0], given.a, given.opa, given.m, given.k) : Region{},
      has_product ? list(names[1], given.b, given.opb, given.k, given.n) : Region{},
      list(names[2], given.c, OCBLAS_OP_N, given.m, given.n), alpha.region, beta.region};
  check_regions(call, regions);
  if (!has_product) {
    templates::DirectPlan plan;
    templates::structured::plan_scaling_of_list(matrix(given.c, given.m, given.n), given.batch,
                                                beta.argument, hardware_of(call), plan);
    return run_plan(call, plan, regions);
  }
  check_not_in_place({names[2], given.c.first}, {names[0], given.a.first});
  check_not_in_place({names[2], given.c.first}, {names[1], given.b.first});
  multiply(call, given, types, alpha.operand, beta.operand);
}

void gemm_batched(const Call& call, const Gemm& given, ProductTypes types) {
  check_dimensions(given);
  multiply_lists(call, given, types, {"A", "B", "C"});
}

/// Each vector is a matrix of one row, with its increment as its leading dimension.
void gemv_batched(const Call& call, ProductTypes types, ocblas_operation_t op, int64_t m, int64_t n,
                  const void* alpha, Matrices a, const Matrices& x, const void* beta,
                  const Matrices& y, int64_t batch) {
  check_operation("op", op);
  check_size("m", m);
  check_size("n", n);
  check_leading_dimension("lda", a.leading, m);
  check_increment("incx", x.leading);
  check_increment("incy", y.leading);
  check_size("batch", batch);
  if (m == 0 || n == 0) return;
  a.structure.is_conjugated = op == OCBLAS_OP_C;
  const bool is_plain = op == OCBLAS_OP_N;
  multiply_lists(call,
                 {OCBLAS_OP_N, is_plain ? OCBLAS_OP_T : OCBLAS_OP_N, 1, is_plain ? m : n,
                  is_plain ? n : m, alpha, x, a, beta, y, batch},
                 types, {"x", "A", "y"});
}

ProductTypes types_of(ocblas_dtype_t atype, ocblas_dtype_t btype, ocblas_dtype_t ctype) {
  return checked_types({"A", "B", "C"}, {{{"atype", atype}, {"btype", btype}, {"ctype", ctype}}});
}

}  // namespace
}  // namespace ocblas::blas

using namespace ocblas::blas;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
// clang-format off
#define OCBLAS_GEMM(p, T, dtype) \
  OCBLAS_ROUTINE(p##gemm, gemm, ({opa, opb, m, n, k, alpha, {A, lda}, {B, ldb}, beta, {C, ldc}}, {DType::dtype, DType::dtype}), \
    ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, int64_t k, const T* alpha, const T* A, int64_t lda, const T* B, int64_t ldb, const T* beta, T* C, int64_t ldc) \
  OCBLAS_ROUTINE(p##gemm_strided_batched, gemm, ({opa, opb, m, n, k, alpha, {A, lda, sa}, {B, ldb, sb}, beta, {C, ldc, sc}, batch}, {DType::dtype, DType::dtype}), \
    ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, int64_t k, const T* alpha, const T* A, int64_t lda, int64_t sa, const T* B, int64_t ldb, int64_t sb, const T* beta, T* C, int64_t ldc, int64_t sc, int64_t batch) \
  OCBLAS_ROUTINE(p##gemm_batched, gemm_batched, ({opa, opb, m, n, k, alpha, listed(A, lda), listed(B, ldb), beta, listed(C, ldc), batch}, {DType::dtype, DType::dtype}), \
    ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, int64_t k, const T* alpha, const T* const* A, int64_t lda, const T* const* B, int64_t ldb, const T* beta, T* const* C, int64_t ldc, int64_t batch) \
  OCBLAS_ROUTINE(p##gemv_batched, gemv_batched, ({DType::dtype, DType::dtype}, op, m, n, alpha, listed(A, lda), listed(x, incx), beta, listed(y, incy), batch), \
    ocblas_operation_t op, int64_t m, int64_t n, const T* alpha, const T* const* A, int64_t lda, const T* const* x, int64_t incx, const T* beta, T* const* y, int64_t incy, int64_t batch)

OCBLAS_GEMM(s, float, f32)
OCBLAS_GEMM(d, double, f64)
OCBLAS_GEMM(c, void, cf32)
OCBLAS_GEMM(z, void, cf64)

OCBLAS_ROUTINE(gemm_ex, gemm, ({opa, opb, m, n, k, alpha, {A, lda}, {B, ldb}, beta, {C, ldc}}, types_of(atype, btype, ctype)),
  ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, int64_t k, const void* alpha, const void* A, ocblas_dtype_t atype, int64_t lda,
  const void* B, ocblas_dtype_t btype, int64_t ldb, const void* beta, void* C, ocblas_dtype_t ctype, int64_t ldc)
OCBLAS_ROUTINE(gemm_strided_batched_ex, gemm, ({opa, opb, m, n, k, alpha, {A, lda, sa}, {B, ldb, sb}, beta, {C, ldc, sc}, batch}, types_of(atype, btype, ctype)),
  ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, int64_t k, const void* alpha, const void* A, ocblas_dtype_t atype, int64_t lda, int64_t sa,
  const void* B, ocblas_dtype_t btype, int64_t ldb, int64_t sb, const void* beta, void* C, ocblas_dtype_t ctype, int64_t ldc, int64_t sc, int64_t batch)
OCBLAS_ROUTINE(gemm_batched_ex, gemm_batched, ({opa, opb, m, n, k, alpha, listed(A, lda), listed(B, ldb), beta, listed(C, ldc), batch}, types_of(atype, btype, ctype)),
  ocblas_operation_t opa, ocblas_operation_t opb, int64_t m, int64_t n, int64_t k, const void* alpha, const void* const* A, ocblas_dtype_t atype, int64_t lda,
  const void* const* B, ocblas_dtype_t btype, int64_t ldb, const void* beta, void* const* C, ocblas_dtype_t ctype, int64_t ldc, int64_t batch)
OCBLAS_ROUTINE(gemv_batched_ex, gemv_batched, (gemv_types(atype, xtype, ytype), op, m, n, alpha, listed(A, lda), listed(x, incx), beta, listed(y, incy), batch),
  ocblas_operation_t op, int64_t m, int64_t n, const void* alpha, const void* const* A, ocblas_dtype_t atype, int64_t lda,
  const void* const* x, ocblas_dtype_t xtype, int64_t incx, const void* beta, void* const* y, ocblas_dtype_t ytype, int64_t incy, int64_t batch)
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)
