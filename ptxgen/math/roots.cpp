#include <cmath>

#include "ptxgen/math/math.hpp"
#include "ptxgen/math/toolkit.hpp"

namespace ocblas::ptxgen::math {

// The instruction takes a slow subroutine for zeros and negative numbers, which are common in real
// data, so it is not shown them.
Value square_root(Value x) {
  const Value positive = x > 0;
  return select(positive, sqrt(select(positive, x, 1)), select(x == 0, x, std::nan("")));
}

// The hardware's estimate, and one step of third order.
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
