// This file runs gemv as an expression that sums along one axis of the matrix.

#include "blas/routines/scaled_product.hpp"

namespace ocblas::blas {
namespace {

using graph::DType;

/// alpha and beta are of the type that A is computed in.
struct Gemv {
  ocblas_operation_t op;
  int64_t m;
  int64_t n;
  const void* alpha;
  const void* a;
  int64_t lda;
  const void* x;
  int64_t incx;
  const void* beta;
  void* y;
  int64_t incy;
};

template <class Real>
void gemv(const Call& call, const Gemv& given, DType dtype = kDTypeOf<Real>,
          DType ytype = kDTypeOf<Real>) {
  // A's tensor has a row for each column of the matrix.
  static const ScaledProduct plain("y", "sum(A * x, axis=0)");
  static const ScaledProduct transposed("y", "sum(A * x, axis=1)");
  check_operation("op", given.op);
  check_size("m", given.m);
  check_size("n", given.n);
  check_leading_dimension("lda", given.lda, given.m);
  check_increment("incx", given.incx);
  check_increment("incy", given.incy);
  if (given.m == 0 || given.n == 0) return;
  const Operand alpha = scalar_operand(call, "alpha", static_cast<const Real*>(given.alpha));
  const Operand beta = scalar_operand(call, "beta", static_cast<const Real*>(given.beta));
  if (is_host_zero(alpha) && is_host_value(beta, 1)) return;

  const bool is_transposed = given.op != OCBLAS_OP_N;
  const Operand y = is_transposed
                        ? vector_operand(call, "y", ytype, given.n, given.y, given.incy).across()
                        : vector_operand(call, "y", ytype, given.m, given.y, given.incy);
  if (is_host_zero(alpha)) return plain.scale_only(call, beta, y);
  const Operand x = is_transposed
                        ? vector_operand(call, "x", dtype, given.m, given.x, given.incx)
                        : vector_operand(call, "x", dtype, given.n, given.x, given.incx).across();
  const Operand a = matrix_operand("A", dtype, given.m, given.n, given.a, given.lda);
  check_not_in_place({"y", given.y}, {"A", given.a});
  check_not_in_place({"y", given.y}, {"x", given.x});
  (is_transposed ? transposed : plain).run(call, alpha, a, x, beta, y);
}

void gemv_ex(const Call& call, const Gemv& given, ocblas_dtype_t atype, ocblas_dtype_t xtype,
             ocblas_dtype_t ytype) {
  const auto [a, y] =
      checked_types({"A", "x", "y"}, {{{"atype", atype}, {"xtype", xtype}, {"ytype", ytype}}});
  a == DType::f64 ? gemv<double>(call, given) : gemv<float>(call, given, a, y);
}

}  // namespace
}  // namespace ocblas::blas

using namespace ocblas::blas;

ocblas_status_t ocblas_sgemv(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n,
                             const float* alpha, const float* A, int64_t lda, const float* x,
                             int64_t incx, const float* beta, float* y, int64_t incy) {
  return guarded(__func__, [&] {
    gemv<float>(Call(handle), {op, m, n, alpha, A, lda, x, incx, beta, y, incy});
  });
}

ocblas_status_t ocblas_dgemv(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n,
                             const double* alpha, const double* A, int64_t lda, const double* x,
                             int64_t incx, const double* beta, double* y, int64_t incy) {
  return guarded(__func__, [&] {
    gemv<double>(Call(handle), {op, m, n, alpha, A, lda, x, incx, beta, y, incy});
  });
}

ocblas_status_t ocblas_gemv_ex(ocblas_handle_t handle, ocblas_operation_t op, int64_t m, int64_t n,
                               const void* alpha, const void* A, ocblas_dtype_t atype, int64_t lda,
                               const void* x, ocblas_dtype_t xtype, int64_t incx, const void* beta,
                               void* y, ocblas_dtype_t ytype, int64_t incy) {
  return guarded(__func__, [&] {
    gemv_ex(Call(handle), {op, m, n, alpha, A, lda, x, incx, beta, y, incy}, atype, xtype, ytype);
  });
}
