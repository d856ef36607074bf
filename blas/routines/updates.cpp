// This file has the BLAS routines that update vectors or a matrix in place. Each runs an
// expression, unless an output has an increment of 0.

#include "blas/routines/built_in.hpp"
#include "blas/routines/sequence.hpp"

namespace ocblas::blas {
namespace {

template <class Real>
void axpy(const Call& call, const Real* alpha, const Pair<Real>& pair) {
  static SharedExpression& expression =
      parsed("y = where(alpha == 0, y, fma(alpha, x, y))", {"alpha"});
  if (pair.n <= 0) return;
  const Operand scalar = scalar_operand(call, "alpha", alpha);
  if (is_host_zero(scalar)) return;
  if (Sequence::is_needed(pair, false)) {
    return Sequence(call, pair, false).run(Routine::axpy, {{"alpha", alpha}});
  }
  run(call, expression, scalar, pair.x(call), pair.y(call));
}

template <class Real>
void scal(const Call& call, int64_t n, const Real* alpha, Real* x, int64_t incx) {
  static SharedExpression& expression = parsed("x = alpha * x");
  if (n <= 0 || incx <= 0) return;
  run(call, expression, scalar_operand(call, "alpha", alpha),
      vector_operand(call, "x", kDTypeOf<Real>, n, x, incx));
}

template <class Real>
void copy(const Call& call, Pair<Real> pair) {
  static SharedExpression& expression = parsed("y = x");
  if (Sequence::is_needed(pair, false)) {
    // All of x must pass the checks, but only its last element stays in y.
    [[maybe_unused]] const Sequence checked(call, pair, false);
    if (pair.incx > 0) pair.x_data += (pair.n - 1) * pair.incx;
    pair.n = 1;
  }
  if (pair.n > 0) run(call, expression, pair.x(call), pair.y(call));
}

template <class Real>
void exchange(const Call& call, const Pair<Real>& pair) {
  static SharedExpression& expression = parsed("old = x; x = y; y = old");
  if (Sequence::is_needed(pair, true)) return Sequence(call, pair, true).run(Routine::swap, {});
  if (pair.n > 0) run(call, expression, pair.x(call), pair.y(call));
}

template <class Real>
void rot(const Call& call, const Pair<Real>& pair, const Real* c, const Real* s) {
  static SharedExpression& expression =
      parsed("new = fma(c, x, s*y); y = fma(c, y, -s*x); x = new");
  if (pair.n <= 0) return;
  if (Sequence::is_needed(pair, true)) {
    return Sequence(call, pair, true).run(Routine::rot, {{"c", c}, {"s", s}});
  }
  run(call, expression, pair.x(call), pair.y(call), scalar_operand(call, "c", c),
      scalar_operand(call, "s", s));
}

template <class Real>
void rotm(const Call& call, const Pair<Real>& pair, const Real* param) {
  static SharedExpression& expression = parsed(
      "is_full = flag < 0; is_unit = flag == 0\n"
      "new_x = fma(where(is_unit, 1, h11), x, where(is_full or is_unit, h12, 1) * y)\n"
      "new_y = fma(where(is_full or is_unit, h21, -1), x, where(is_unit, 1, h22) * y)\n"
      "new_x = where(flag == -2, x, new_x); y = where(flag == -2, y, new_y); x = new_x",
      {"flag"});
  if (pair.n <= 0) return;
  const Array whole("param", param, kDTypeOf<Real>, 5, driver::Access::read);
  call.scalars_on_device ? check_device_arrays(call, {&whole, 1}) : check_host_array(call, whole);
  const auto entry = [&](const char* name, size_t position) {
    return call.scalars_on_device ? device_scalar(name, kDTypeOf<Real>, param + position)
                                  : Operand(name, host_number(param + position));
  };
  const Operand flag = entry("flag", 0);
  if (is_host_value(flag, -2)) return;
  if (Sequence::is_needed(pair, true)) {
    return Sequence(call, pair, true)
        .run(Routine::rotm, {{"flag", param},
                             {"h11", param + 1},
                             {"h21", param + 2},
                             {"h12", param + 3},
                             {"h22", param + 4}});
  }
  run(call, expression, pair.x(call), pair.y(call), flag, entry("h11", 1), entry("h21", 2),
      entry("h12", 3), entry("h22", 4));
}

template <class Real>
void ger(const Call& call, int64_t m, int64_t n, const Real* alpha, const Real* x, int64_t incx,
         const Real* y, int64_t incy, Real* a, int64_t lda) {
  static SharedExpression& expression =
      parsed("A = where(alpha == 0, A, where(y == 0, A, fma(x, alpha * y, A)))", {"alpha"});
  check_size("m", m);
  check_size("n", n);
  check_increment("incx", incx);
  check_increment("incy", incy);
  check_leading_dimension("lda", lda, m);
  if (m == 0 || n == 0) return;
  const Operand scalar = scalar_operand(call, "alpha", alpha);
  if (is_host_zero(scalar)) return;
  constexpr graph::DType kDType = kDTypeOf<Real>;
  run(call, expression, scalar, vector_operand(call, "x", kDType, m, x, incx),
      vector_operand(call, "y", kDType, n, y, incy).across(),
      matrix_operand("A", kDType, m, n, a, lda));
}

}  // namespace
}  // namespace ocblas::blas

using namespace ocblas::blas;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
// clang-format off
#define OCBLAS_UPDATES(p, T) \
  ocblas_status_t ocblas_##p##axpy(ocblas_handle_t handle, int64_t n, const T* alpha, const T* x, int64_t incx, T* y, int64_t incy) { \
    return guarded(__func__, [&] { axpy<T>(Call(handle), alpha, {n, x, incx, y, incy}); }); \
  } \
  ocblas_status_t ocblas_##p##scal(ocblas_handle_t handle, int64_t n, const T* alpha, T* x, int64_t incx) { \
    return guarded(__func__, [&] { scal(Call(handle), n, alpha, x, incx); }); \
  } \
  ocblas_status_t ocblas_##p##copy(ocblas_handle_t handle, int64_t n, const T* x, int64_t incx, T* y, int64_t incy) { \
    return guarded(__func__, [&] { copy<T>(Call(handle), {n, x, incx, y, incy}); }); \
  } \
  ocblas_status_t ocblas_##p##swap(ocblas_handle_t handle, int64_t n, T* x, int64_t incx, T* y, int64_t incy) { \
    return guarded(__func__, [&] { exchange<T>(Call(handle), {n, x, incx, y, incy}); }); \
  } \
  ocblas_status_t ocblas_##p##rot(ocblas_handle_t handle, int64_t n, T* x, int64_t incx, T* y, int64_t incy, const T* c, const T* s) { \
    return guarded(__func__, [&] { rot<T>(Call(handle), {n, x, incx, y, incy}, c, s); }); \
  } \
  ocblas_status_t ocblas_##p##rotm(ocblas_handle_t handle, int64_t n, T* x, int64_t incx, T* y, int64_t incy, const T* param) { \
    return guarded(__func__, [&] { rotm<T>(Call(handle), {n, x, incx, y, incy}, param); }); \
  } \
  ocblas_status_t ocblas_##p##ger(ocblas_handle_t handle, int64_t m, int64_t n, const T* alpha, const T* x, int64_t incx, const T* y, int64_t incy, T* A, int64_t lda) { \
    return guarded(__func__, [&] { ger(Call(handle), m, n, alpha, x, incx, y, incy, A, lda); }); \
  }
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

OCBLAS_UPDATES(s, float)
OCBLAS_UPDATES(d, double)
