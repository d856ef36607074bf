#pragma once

#include <cfloat>
#include <cmath>

#if LDBL_MANT_DIG < 113 && !defined(__CUDACC__)
#include <quadmath.h>
#endif

#ifdef __CUDACC__
#define OCBLAS_ANYWHERE __host__ __device__
#else
#define OCBLAS_ANYWHERE
#endif

/// This is the math that exact results are worked out with: in `Wide`, of 113 bits, from the host's
/// libraries, and in double from CUDA's when the proof runs on the GPU.
namespace ocblas::test {

// clang-format off
#define OCBLAS_UNARY_FUNCTIONS(X) \
  X(ceil) X(cos) X(erf) X(erfc) X(exp) X(expm1) X(fabs) X(floor) X(ilogb) X(log) X(log1p) X(log2) \
  X(rint) X(sin) X(sqrt) X(tan) X(tanh) X(trunc) X(atan)
// clang-format on

#define OCBLAS_FROM_STD(function) using std::function;
OCBLAS_UNARY_FUNCTIONS(OCBLAS_FROM_STD)
using std::ldexp;
using std::pow;

#if LDBL_MANT_DIG >= 113 || defined(__CUDACC__)
using Wide = long double;
#else
__extension__ using Wide = __float128;
#define OCBLAS_FROM_QUADMATH(function) \
  inline auto function(Wide x) { return function##q(x); }
OCBLAS_UNARY_FUNCTIONS(OCBLAS_FROM_QUADMATH)
inline Wide ldexp(Wide x, int exponent) { return ldexpq(x, exponent); }
inline Wide pow(Wide x, Wide y) { return powq(x, y); }
#endif

inline constexpr double kInfinity = HUGE_VAL;

template <class Real>
OCBLAS_ANYWHERE bool is_negative(Real x) {
  return std::signbit(static_cast<double>(x));
}

template <class Real>
OCBLAS_ANYWHERE bool is_infinite(Real x) {
  return fabs(x) == Real{kInfinity};
}

}  // namespace ocblas::test
