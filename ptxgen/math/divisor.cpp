#include "ptxgen/math/divisor.hpp"

#include <cmath>

#include "ptxgen/ir/builder.hpp"
#include "ptxgen/math/math.hpp"

namespace ocblas::ptxgen::math {

Value largest_part(Value x) {
  return x.is_complex() ? max_nan(abs(real(x)), abs(imag(x))) : abs(x);
}

Value squared_modulus(Value x) {
  return x.is_complex() ? fma(real(x), real(x), imag(x) * imag(x)) : x * x;
}

// The scaled magnitude is below 1, so a scaled dividend overflows only if its quotient does.
Value moderating_scale(Value magnitude) {
  const bool is_f32 = magnitude.type() == Type::f32;
  const int shift = is_f32 ? 23 : 20;
  const int bias = is_f32 ? 127 : 1023;
  const Value high =
      is_f32 ? bitcast(Type::u32, magnitude) : split(bitcast(Type::u64, magnitude))[1];
  const Value exponent = min(high >> shift, 2 * bias - 2);
  const Value is_moderate = exponent - (bias - 30) < 60;
  const Value bits = select(is_moderate, bias, (2 * bias - 1) - exponent) << shift;
  return is_f32 ? bitcast(Type::f32, bits) : bitcast(Type::f64, join(0, bits));
}

Divisor::Divisor(Value divisor)
    : scale_(moderating_scale(largest_part(divisor))), scaled_(divisor * scale_) {
  const Value one = divisor.builder().real(divisor.type(), 1);
  if (divisor.is_complex()) {
    const Value inverse = math::divide(one, squared_modulus(scaled_), Accuracy::full);
    reciprocal_ = conj(scaled_) * inverse;
  } else {
    reciprocal_ = math::divide(one, scaled_, Accuracy::full);
    // An infinity would make NaN of the correction to a quotient of 0.
    scaled_ = select(abs(scaled_) < HUGE_VAL, scaled_, 0);
  }
}

Value Divisor::divide(Value x) const {
  const Value scaled = x * scale_;
  const Value quotient = scaled * reciprocal_;
  if (scaled_.is_complex()) return quotient;
  const Value corrected = fma(fma(-scaled_, quotient, scaled), reciprocal_, quotient);
  return select(abs(quotient) < HUGE_VAL, corrected, quotient);
}

}  // namespace ocblas::ptxgen::math
