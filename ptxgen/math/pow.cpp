// |x|^y = 2^(y log2 |x|). An absolute error in that exponent is a relative one in the result, and
// it reaches the hundreds, so the logarithm and the product are carried in two parts.

#include <cmath>
#include <optional>

#include "ptxgen/builder.hpp"
#include "ptxgen/math/exp.hpp"
#include "ptxgen/math/log.hpp"
#include "ptxgen/math/math.hpp"
#include "ptxgen/math/toolkit.hpp"

namespace ocblas::ptxgen::math {
namespace {

/// size^y, where `y_low` is what y's rounding lost. It is NaN for 0^0, inf^0 and 1^inf.
Value power_of_size(Value size, Value y, std::optional<Value> y_low, Accuracy accuracy) {
  if (accuracy == Accuracy::half)
    return exp4_for_half(y * (kLog2E / 2) * log_for_half(size, size - 1));
  const Pair logarithm = precise_log2(size);
  return exp2_of_pair(y_low ? logarithm * Pair{y, *y_low} : logarithm * y);
}

/// Gives `size` the sign of x where `odd` holds.
Value with_sign(Value size, Value x, Value odd) {
  const Value sign_bit = select(odd, size.builder().from_bits(Type::s32, 0x80000000), 0);
  return with_top_word(size, top_word(size) | (top_word(x) & sign_bit));
}

}  // namespace

Value pow(Value x, Value y, Accuracy accuracy) {
  const Value size = abs(x);
  const Value power = select((y == 0) | (size == 1), 1, power_of_size(size, y, {}, accuracy));
  const Value whole = trunc(y) == y;
  const Value half = y * 0.5;
  const Value undefined = ~whole & (x < 0) & (x > -HUGE_VAL);
  return select(undefined, std::nan(""), with_sign(power, x, whole & (trunc(half) != half)));
}

Value powi(Value x, Value k, Accuracy accuracy) {
  const Value y = convert_toward_zero(x.type(), k);
  std::optional<Value> y_low;
  if (x.type() == Type::f32) y_low = convert(Type::f32, k - convert_toward_zero(Type::s32, y));
  return select(k == 0, 1, with_sign(power_of_size(abs(x), y, y_low, accuracy), x, (k & 1) != 0));
}

}  // namespace ocblas::ptxgen::math
