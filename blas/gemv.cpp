// gemv: a sum along one axis of the matrix, as an expression.

#include "blas/built_in.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::blas {
namespace {

using templates::DType;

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

/// A's tensor has a row for each column of the matrix, so op N sums along axis 0 and op T along 1.
struct Products {
  explicit Products(int axis)
      : overwriting(along(axis, "y = fma(alpha, product, 0)")),
        updating(along(axis, "y = fma(alpha, product, beta * y)")),
        choosing(along(axis,
                       "kept = where(beta == 0, 0, beta * y)\n"
                       "y = where(alpha == 0, kept, fma(alpha, product, kept))")) {}

  static SharedExpression& along(int axis, std::string_view rest) {
    return parsed(format_text("product = sum(A * x, axis={})\n{}", axis, rest).c_str());
  }

  SharedExpression& overwriting;
  SharedExpression& updating;
  SharedExpression& choosing;  ///< for scalars that the host cannot see
};

void check_operation(ocblas_operation_t op) {
  if (op >= OCBLAS_OP_N && op <= OCBLAS_OP_C) return;
  throw Refusal(OCBLAS_STATUS_INVALID_VALUE,
                format_text("op is {}, and an ocblas_operation_t is 0 to 2", int{op}));
}

/// The expression refuses all other sharing, but would let y be the very view of a factor.
void check_not_in_place(const void* y, std::string_view name, const void* factor) {
  if (y != factor || y == nullptr) return;
  throw Refusal(OCBLAS_STATUS_OVERLAP,
                format_text("y and {} are both at {}; a product cannot be made in place", name, y));
}

void scale_only(const Call& call, const Operand& beta, const Operand& y) {
  static SharedExpression& clearing = parsed("y = 0");
  static SharedExpression& scaling = parsed("y = beta * y");
  is_host_zero(beta) ? run(call, clearing, y) : run(call, scaling, beta, y);
}

template <class Real>
void gemv(const Call& call, const Gemv& given, DType dtype = kDTypeOf<Real>,
          DType ytype = kDTypeOf<Real>) {
  static const std::array<Products, 2> by_axis{Products(0), Products(1)};
  check_operation(given.op);
  check_size("m", given.m);
  check_size("n", given.n);
  check_leading_dimension("lda", given.lda, given.m);
  check_increment("incx", given.incx);
  check_increment("incy", given.incy);
  if (given.m == 0 || given.n == 0) return;
  const Operand alpha = scalar_operand(call, "alpha", static_cast<const Real*>(given.alpha));
  const Operand beta = scalar_operand(call, "beta", static_cast<const Real*>(given.beta));
  if (is_host_zero(alpha) && is_host_value(beta, 1)) return;

  const bool is_turned = given.op != OCBLAS_OP_N;
  const Operand y = is_turned
                        ? vector_operand(call, "y", ytype, given.n, given.y, given.incy).across()
                        : vector_operand(call, "y", ytype, given.m, given.y, given.incy);
  if (is_host_zero(alpha)) return scale_only(call, beta, y);
  const Operand x = is_turned
                        ? vector_operand(call, "x", dtype, given.m, given.x, given.incx)
                        : vector_operand(call, "x", dtype, given.n, given.x, given.incx).across();
  const Operand a = matrix_operand("A", dtype, given.m, given.n, given.a, given.lda);
  check_not_in_place(given.y, "A", given.a);
  check_not_in_place(given.y, "x", given.x);

  const Products& products = by_axis[is_turned ? 1 : 0];
  if (is_host_zero(beta)) return run(call, products.overwriting, alpha, a, x, y);
  run(call, call.scalars_on_device ? products.choosing : products.updating, alpha, a, x, beta, y);
}

void gemv_ex(const Call& call, const Gemv& given, ocblas_dtype_t atype, ocblas_dtype_t xtype,
             ocblas_dtype_t ytype) {
  const DType a = checked_dtype("atype", atype);
  const DType x = checked_dtype("xtype", xtype);
  const DType y = checked_dtype("ytype", ytype);
  check_supported(a, templates::kFloatTypes, "atype");
  if (x != a || (y != a && y != computed_dtype(a))) {
    throw Refusal(OCBLAS_STATUS_NOT_SUPPORTED,
                  format_text("atype is {}, xtype is {} and ytype is {}; A and x must share a "
                              "type, and y must have it too, or f32 beside a 16-bit one",
                              name_of(a), name_of(x), name_of(y)));
  }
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
