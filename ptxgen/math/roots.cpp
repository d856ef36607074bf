// This file computes the square root and its reciprocal.

#include <cmath>

#include "ptxgen/math/math.hpp"
#include "ptxgen/math/toolkit.hpp"

namespace ocblas::ptxgen::math {

// sqrt.rn brings in a subroutine that is slow to compile, so f32 takes ptxas's own usual path: the
// estimate, corrected by its exact remainder.
Value square_root(Value x) {
  if (x.type() == Type::f64) {
    // Zeros and negative numbers are common in real data, and slow in that subroutine.
    const Value positive = x > 0;
    return select(positive, sqrt(select(positive, x, 1)), select(x == 0, x, std::nan("")));
  }
  const Value tiny = x < 0x1p-80;
  const Value normal = select(tiny, x * 0x1p80, x);
  const Value inverse = rsqrt_approx(normal);
  const Value estimate = normal * inverse;
  const Value root = fma(fma(-estimate, estimate, normal), inverse * 0.5, estimate);
  // That is NaN for zeros and infinity, which are their own roots.
  return select(root > 0, select(tiny, root * 0x1p-40, root), select(x < 0, std::nan(""), x));
}

// This refines the hardware's estimate by one step of third order.
Value rsqrt(Value x) {
  const Value tiny = abs(x) < by_type(x, 0x1p-126, 0x1p-1022);
  // The product also quiets a NaN, which the f64 estimate could take for an infinity.
  const Value normal = x * select(tiny, constant_like(x, 0x1p64), 1);
  const Value estimate = rsqrt_approx(normal);
  const Value error = fma(-(normal * estimate), estimate, 1);
  const Value better = fma(estimate * error, fma(error, 0.375, 0.5), estimate);
  // The step gives NaN for zero and infinity, where the estimate is right.
  const Value result = select(better > 0, better, estimate);
  return select(tiny, result * 0x1p32, result);
}

}  // namespace ocblas::ptxgen::math
