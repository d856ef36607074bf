// This is long division. Each iteration takes away a whole multiple of the divisor, shifted so that
// the quotient fits the significand, and the fma that does it is exact. Most operands need one
// iteration.

#include "ptxgen/math/remainder.hpp"

#include <cmath>

#include "ptxgen/ir/builder.hpp"
#include "ptxgen/math/math.hpp"
#include "ptxgen/math/toolkit.hpp"

namespace ocblas::ptxgen::math {
namespace {

/// Returns the divisor times a power of two, such that rest over it is a number that a float holds
/// whole.
Value shifted_divisor(Value rest, Value divisor) {
  // This is the exponent's lowest bit, in the word that holds it.
  const int one_binade = 1 << by_type(rest, 23, 20);
  const int digits = by_type(rest, 20, 49);
  const double least_normal = by_type(rest, 0x1p-126, 0x1p-1022);
  const Value normal = select(divisor < least_normal, divisor * 0x1p64, divisor);
  const Value exponent = max((top_word(rest) & -one_binade) - digits * one_binade, one_binade);
  const Value shifted = with_top_word(normal, (top_word(normal) & (one_binade - 1)) | exponent);
  const Value is_far = (rest > divisor * std::ldexp(1, digits + 2)) & (rest >= 2 * least_normal);
  return select(is_far, shifted, divisor);
}

}  // namespace

// An infinite dividend or a zero divisor gives NaN, which ends the loop.
Value fmod(Value a, Value b) {
  const Value divisor = abs(b);
  const Value size = abs(a);
  const Value rest = a.builder().loop({&size, 1}, [&](const std::vector<Value>& state) {
    const Value step = shifted_divisor(state[0], divisor);
    const Value left = fma(-trunc(divide(state[0], step, Accuracy::full)), step, state[0]);
    // The quotient may have rounded up to a whole number.
    const Value next = select(left < 0, left + step, left);
    return Builder::Iteration{{next}, next >= divisor};
  })[0];
  return select(size < divisor, a, copysign(rest, a));
}

}  // namespace ocblas::ptxgen::math
