#pragma once

#include <cfloat>
#include <cmath>

#if LDBL_MANT_DIG < 113
#include <quadmath.h>
#endif

/// A 113-bit float and its functions, in which the tests work out exact results.
namespace ocblas::test {

#if LDBL_MANT_DIG < 113
__extension__ using Wide = __float128;
#define OCBLAS_WIDE(function) function##q
#else
using Wide = long double;
#define OCBLAS_WIDE(function) ::function##l
#endif

inline Wide exp(Wide x) { return OCBLAS_WIDE(exp)(x); }
inline Wide tanh(Wide x) { return OCBLAS_WIDE(tanh)(x); }
inline Wide sqrt(Wide x) { return OCBLAS_WIDE(sqrt)(x); }
inline Wide atan(Wide x) { return OCBLAS_WIDE(atan)(x); }

}  // namespace ocblas::test
