// This file has the BLAS routines that reduce vectors to one number. Each runs an expression.

#include "blas/routines/built_in.hpp"
#include "blas/runtime/host_result.hpp"

namespace ocblas::blas {
namespace {

using graph::DType;

template <class Real>
Array result_at(Real* result) {
  return {"result", result, kDTypeOf<Real>, 1, driver::Access::write};
}

Array result_at(int64_t* result) {
  return {"result", result, DType::i64, 1, driver::Access::write};
}

template <class Result, class... Operands>
void reduce(const Call& call, SharedExpression& expression, int64_t n, Result* result,
            const Operands&... vectors) {
  const Array array = result_at(result);
  if (call.scalars_on_device) {
    run(call, expression, vectors..., device_scalar("result", array.dtype, result));
    return;
  }
  check_host_array(call, array);
  HostResult pinned(call);
  run(call, expression, vectors..., device_scalar("result", array.dtype, pinned.on_device()));
  // One element takes an elementwise kernel, which may repeat a store.
  if (n > 1) pinned.watch();
  pinned.wait_and_copy_to(result, sizeof(Result));
}

template <class Result>
void give_zero(const Call& call, Result* result) {
  static SharedExpression& expression = parsed("result = 0");
  const Array array = result_at(result);
  if (call.scalars_on_device) {
    run(call, expression, device_scalar("result", array.dtype, result));
    return;
  }
  check_host_array(call, array);
  check_not_capturing(call, "give a result to the host");
  *result = 0;
}

template <class Real>
void dot(const Call& call, const Pair<Real>& pair, Real* result) {
  static SharedExpression& expression = parsed("result = sum(x * y)");
  if (pair.n <= 0) return give_zero(call, result);
  reduce(call, expression, pair.n, result, pair.x(call), pair.y(call));
}

/// The squares are summed at three scales, and the plain sum tells which one stayed in range. No
/// f64 is used, since most cards are slow at it.
constexpr const char* kNormOfFloats =
    "middle = sum(x**2); large = sum((x * 2.0**-80)**2); small = sum((x * 2.0**86)**2)\n"
    "is_large = middle > 2.0**126; is_small = middle < 2.0**-60\n"
    "root = sqrt(where(is_large, large, where(is_small, small, middle)))\n"
    "result = where(is_large, root * 2.0**80, where(is_small, root * 2.0**-86, root))";

/// In Blue's method, large and small elements are scaled before they are squared, and summed apart.
/// A NaN is neither, and reaches the result from the middle sum.
constexpr const char* kNormOfDoubles =
    "is_large = abs(x) > 2.0**486; is_small = abs(x) < 2.0**-511\n"
    "large = sum(where(is_large, x * 2.0**-538, 0)**2)\n"
    "small = sum(where(is_small, x * 2.0**537, 0)**2)\n"
    "middle = sum(where(is_large or is_small, 0, x)**2)\n"
    "root = sqrt(where(large > 0, large + middle * 2.0**-538 * 2.0**-538,\n"
    "                  where(middle == 0, small, middle + small * 2.0**-537 * 2.0**-537)))\n"
    "result = where(large > 0, root * 2.0**538, where(middle == 0, root * 2.0**-537, root))";

template <class Real>
void nrm2(const Call& call, int64_t n, const Real* x, int64_t incx, Real* result) {
  static SharedExpression& expression =
      parsed(kDTypeOf<Real> == DType::f32 ? kNormOfFloats : kNormOfDoubles);
  if (n <= 0) return give_zero(call, result);
  reduce(call, expression, n, result, vector_operand(call, "x", kDTypeOf<Real>, n, x, incx));
}

/// asum, iamax and iamin treat a vector as empty unless its increment is positive.
template <class Real, class Result>
void reduce_forwards(const Call& call, SharedExpression& expression, int64_t n, const Real* x,
                     int64_t incx, Result* result) {
  if (n <= 0 || incx <= 0) return give_zero(call, result);
  reduce(call, expression, n, result, vector_operand(call, "x", kDTypeOf<Real>, n, x, incx));
}

template <class Real>
void asum(const Call& call, int64_t n, const Real* x, int64_t incx, Real* result) {
  static SharedExpression& expression = parsed("result = sum(abs(x))");
  reduce_forwards(call, expression, n, x, incx, result);
}

template <class Real>
void iamax(const Call& call, int64_t n, const Real* x, int64_t incx, int64_t* result) {
  static SharedExpression& expression = parsed("result = argmax(abs(x)) + 1");
  reduce_forwards(call, expression, n, x, incx, result);
}

template <class Real>
void iamin(const Call& call, int64_t n, const Real* x, int64_t incx, int64_t* result) {
  static SharedExpression& expression = parsed("result = argmin(abs(x)) + 1");
  reduce_forwards(call, expression, n, x, incx, result);
}

}  // namespace
}  // namespace ocblas::blas

using namespace ocblas::blas;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
// clang-format off
#define OCBLAS_VECTOR_REDUCTIONS(p, T) \
  ocblas_status_t ocblas_##p##dot(ocblas_handle_t handle, int64_t n, const T* x, int64_t incx, const T* y, int64_t incy, T* result) { \
    return guarded(__func__, [&] { dot<T>(Call(handle), {n, x, incx, y, incy}, result); }); \
  } \
  ocblas_status_t ocblas_##p##nrm2(ocblas_handle_t handle, int64_t n, const T* x, int64_t incx, T* result) { \
    return guarded(__func__, [&] { nrm2(Call(handle), n, x, incx, result); }); \
  } \
  ocblas_status_t ocblas_##p##asum(ocblas_handle_t handle, int64_t n, const T* x, int64_t incx, T* result) { \
    return guarded(__func__, [&] { asum(Call(handle), n, x, incx, result); }); \
  } \
  ocblas_status_t ocblas_i##p##amax(ocblas_handle_t handle, int64_t n, const T* x, int64_t incx, int64_t* result) { \
    return guarded(__func__, [&] { iamax(Call(handle), n, x, incx, result); }); \
  } \
  ocblas_status_t ocblas_i##p##amin(ocblas_handle_t handle, int64_t n, const T* x, int64_t incx, int64_t* result) { \
    return guarded(__func__, [&] { iamin(Call(handle), n, x, incx, result); }); \
  }
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

OCBLAS_VECTOR_REDUCTIONS(s, float)
OCBLAS_VECTOR_REDUCTIONS(d, double)
