// This file has the BLAS routines that update vectors or a matrix in place. Each runs an
// expression, unless an output has an increment of 0.

#include "blas/routines/scaled_product.hpp"
#include "blas/routines/sequence.hpp"

namespace ocblas::blas {
namespace {

using graph::DType;

void axpy(const Call& call, const void* alpha, const Pair& pair) {
  static SharedExpression& expression =
      parsed("y = where(alpha == 0, y, fma(alpha, x, y))", {"alpha"});
  if (pair.n <= 0) return;
  const Operand scalar = scalar_operand(call, "alpha", pair.dtype, alpha);
  if (is_host_zero(scalar)) return;
  if (Sequence::is_needed(pair, false)) {
    return Sequence(call, pair, false).run(Routine::axpy, {{"alpha", pair.dtype, alpha}});
  }
  run(call, expression, scalar, pair.x(call), pair.y(call));
}

void scal(const Call& call, DType dtype, int64_t n, DType alpha_dtype, const void* alpha, void* x,
          int64_t incx) {
  static SharedExpression& by_real = parsed("x = alpha * x");
  static SharedExpression& by_complex = parsed(("x = " + times_unless_one("alpha", "x")).c_str());
  if (n <= 0 || incx <= 0) return;
  run(call, is_complex(alpha_dtype) ? by_complex : by_real,
      scalar_operand(call, "alpha", alpha_dtype, alpha),
      vector_operand(call, "x", dtype, n, x, incx));
}

void copy(const Call& call, Pair pair) {
  static SharedExpression& expression = parsed("y = x");
  if (Sequence::is_needed(pair, false)) {
    // All of x must pass the checks, but only its last element stays in y.
    [[maybe_unused]] const Sequence checked(call, pair, false);
    if (pair.incx > 0) pair.x_data = element_at(pair.x_data, pair.dtype, (pair.n - 1) * pair.incx);
    pair.n = 1;
  }
  if (pair.n > 0) run(call, expression, pair.x(call), pair.y(call));
}

void exchange(const Call& call, const Pair& pair) {
  static SharedExpression& expression = parsed("old = x; x = y; y = old");
  if (Sequence::is_needed(pair, true)) return Sequence(call, pair, true).run(Routine::swap, {});
  if (pair.n > 0) run(call, expression, pair.x(call), pair.y(call));
}

void rot(const Call& call, const Pair& pair, const void* c, DType s_dtype, const void* s) {
  static SharedExpression& expression =
      parsed("new = fma(c, x, s*y); y = fma(c, y, -conj(s)*x); x = new");
  if (pair.n <= 0) return;
  const DType c_dtype = real_dtype(pair.dtype);
  if (Sequence::is_needed(pair, true)) {
    return Sequence(call, pair, true)
        .run(is_complex(s_dtype) ? Routine::complex_rot : Routine::rot,
             {{"c", c_dtype, c}, {"s", s_dtype, s}});
  }
  run(call, expression, pair.x(call), pair.y(call), scalar_operand(call, "c", c_dtype, c),
      scalar_operand(call, "s", s_dtype, s));
}

void rotm(const Call& call, const Pair& pair, const void* param) {
  static SharedExpression& expression = parsed(
      "is_full = flag < 0; is_unit = flag == 0\n"
      "new_x = fma(where(is_unit, 1, h11), x, where(is_full or is_unit, h12, 1) * y)\n"
      "new_y = fma(where(is_full or is_unit, h21, -1), x, where(is_unit, 1, h22) * y)\n"
      "new_x = where(flag == -2, x, new_x); y = where(flag == -2, y, new_y); x = new_x",
      {"flag"});
  if (pair.n <= 0) return;
  const DType dtype = pair.dtype;
  const Array whole("param", param, dtype, 5, driver::Access::read);
  call.scalars_on_device ? check_device_arrays(call, {&whole, 1}) : check_host_array(call, whole);
  const auto at = [&](int position) { return element_at(param, dtype, position); };
  const auto entry = [&](const char* name, int position) {
    return (call.scalars_on_device ? device_scalar : host_scalar)(name, dtype, at(position));
  };
  const Operand flag = entry("flag", 0);
  if (is_host_value(flag, -2)) return;
  if (Sequence::is_needed(pair, true)) {
    return Sequence(call, pair, true)
        .run(Routine::rotm, {{"flag", dtype, at(0)},
                             {"h11", dtype, at(1)},
                             {"h21", dtype, at(2)},
                             {"h12", dtype, at(3)},
                             {"h22", dtype, at(4)}});
  }
  run(call, expression, pair.x(call), pair.y(call), flag, entry("h11", 1), entry("h21", 2),
      entry("h12", 3), entry("h22", 4));
}

void ger(const Call& call, DType dtype, bool conjugates, int64_t m, int64_t n, const void* alpha,
         const void* x, int64_t incx, const void* y, int64_t incy, void* a, int64_t lda) {
  static SharedExpression& plain =
      parsed("A = where(alpha == 0, A, where(y == 0, A, fma(x, alpha * y, A)))", {"alpha"});
  static SharedExpression& conjugated =
      parsed("A = where(alpha == 0, A, where(y == 0, A, fma(x, alpha * conj(y), A)))", {"alpha"});
  check_size("m", m);
  check_size("n", n);
  check_increment("incx", incx);
  check_increment("incy", incy);
  check_leading_dimension("lda", lda, m);
  if (m == 0 || n == 0) return;
  const Operand scalar = scalar_operand(call, "alpha", dtype, alpha);
  if (is_host_zero(scalar)) return;
  run(call, conjugates ? conjugated : plain, scalar, vector_operand(call, "x", dtype, m, x, incx),
      vector_operand(call, "y", dtype, n, y, incy).across(),
      matrix_operand("A", dtype, m, n, a, lda));
}

}  // namespace
}  // namespace ocblas::blas

using namespace ocblas::blas;
using ocblas::graph::DType;

// NOLINTBEGIN(bugprone-macro-parentheses): T and S are types
// clang-format off
#define OCBLAS_UPDATES(p, T, dtype) \
  ocblas_status_t ocblas_##p##axpy(ocblas_handle_t handle, int64_t n, const T* alpha, const T* x, int64_t incx, T* y, int64_t incy) { \
    return guarded(__func__, [&] { axpy(Call(handle), alpha, {DType::dtype, n, x, incx, y, incy}); }); \
  } \
  ocblas_status_t ocblas_##p##copy(ocblas_handle_t handle, int64_t n, const T* x, int64_t incx, T* y, int64_t incy) { \
    return guarded(__func__, [&] { copy(Call(handle), {DType::dtype, n, x, incx, y, incy}); }); \
  } \
  ocblas_status_t ocblas_##p##swap(ocblas_handle_t handle, int64_t n, T* x, int64_t incx, T* y, int64_t incy) { \
    return guarded(__func__, [&] { exchange(Call(handle), {DType::dtype, n, x, incx, y, incy}); }); \
  }
#define OCBLAS_SCALINGS(p, T, dtype, S, scalar_dtype, Real) \
  ocblas_status_t ocblas_##p##scal(ocblas_handle_t handle, int64_t n, const S* alpha, T* x, int64_t incx) { \
    return guarded(__func__, [&] { scal(Call(handle), DType::dtype, n, DType::scalar_dtype, alpha, x, incx); }); \
  } \
  ocblas_status_t ocblas_##p##rot(ocblas_handle_t handle, int64_t n, T* x, int64_t incx, T* y, int64_t incy, const Real* c, const S* s) { \
    return guarded(__func__, [&] { rot(Call(handle), {DType::dtype, n, x, incx, y, incy}, c, DType::scalar_dtype, s); }); \
  }
#define OCBLAS_ROTM(p, T, dtype) \
  ocblas_status_t ocblas_##p##rotm(ocblas_handle_t handle, int64_t n, T* x, int64_t incx, T* y, int64_t incy, const T* param) { \
    return guarded(__func__, [&] { rotm(Call(handle), {DType::dtype, n, x, incx, y, incy}, param); }); \
  }
#define OCBLAS_GER(name, T, dtype, conjugates) \
  ocblas_status_t ocblas_##name(ocblas_handle_t handle, int64_t m, int64_t n, const T* alpha, const T* x, int64_t incx, const T* y, int64_t incy, T* A, int64_t lda) { \
    return guarded(__func__, [&] { ger(Call(handle), DType::dtype, conjugates, m, n, alpha, x, incx, y, incy, A, lda); }); \
  }
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

OCBLAS_UPDATES(s, float, f32)
OCBLAS_UPDATES(d, double, f64)
OCBLAS_UPDATES(c, void, cf32)
OCBLAS_UPDATES(z, void, cf64)
OCBLAS_SCALINGS(s, float, f32, float, f32, float)
OCBLAS_SCALINGS(d, double, f64, double, f64, double)
OCBLAS_SCALINGS(c, void, cf32, void, cf32, float)
OCBLAS_SCALINGS(z, void, cf64, void, cf64, double)
OCBLAS_SCALINGS(cs, void, cf32, float, f32, float)
OCBLAS_SCALINGS(zd, void, cf64, double, f64, double)
OCBLAS_ROTM(s, float, f32)
OCBLAS_ROTM(d, double, f64)
OCBLAS_GER(sger, float, f32, false)
OCBLAS_GER(dger, double, f64, false)
OCBLAS_GER(cgeru, void, cf32, false)
OCBLAS_GER(zgeru, void, cf64, false)
OCBLAS_GER(cgerc, void, cf32, true)
OCBLAS_GER(zgerc, void, cf64, true)
