// sigmoid, silu and gelu are all factor * sigmoid(z). For gelu that form replaces 1 + tanh, which
// loses every digit in the negative tail. The constants come from activation.sollya.

#include <cmath>

#include "ptxgen/builder.hpp"
#include "ptxgen/math/exp.hpp"
#include "ptxgen/math/math.hpp"
#include "ptxgen/math/toolkit.hpp"

namespace ocblas::ptxgen::math {
namespace {

// gelu's z is x (linear + cubic x^2).
constexpr TwoParts kLinearF32{0x1.98846p0, -0x1.985794p-21};
constexpr TwoParts kLinearF64{0x1.9884533d4364p0, 0x1.08d0fcb3c500cp-48};
constexpr TwoParts kCubicF32{0x1.2444f2p-4, 0x1.49b16ap-29};
constexpr TwoParts kCubicF64{0x1.2444f2a4d8b4bp-4, -0x1.6c843a29d1c7p-61};

/// Past this |x|, even x e^-|x| rounds to zero.
double logistic_limit(Value x) { return by_type(x, 120.0, 780.0); }

/// factor * sigmoid(z), from decay = e^-|z|. Where z is negative that is
/// factor * decay / (1 + decay), and the power of two is applied last to round a subnormal once.
Value scaled_logistic(Value factor, Value negative, const ExpParts& decay) {
  const int lift = by_type(factor, 64, 128);
  const double drop = std::ldexp(1.0, -lift);
  const Value lifted_scale = power_of_two(factor.type(), decay.exponent + lift);
  const Value numerator = select(negative, fma(factor, decay.fraction, factor), factor);
  const Value denominator = fma(decay.fraction + 1, lifted_scale * drop, 1);
  const Value quotient = divide_by_normal(numerator, denominator);
  return select(negative, quotient * lifted_scale * drop, quotient);
}

/// e^-|z| for gelu. An absolute error in z is a relative one in the result, and z reaches the
/// hundreds, so it is carried in two parts.
ExpParts gelu_decay(Value size) {
  const TwoParts linear = by_type(size, kLinearF32, kLinearF64);
  const TwoParts cubic = by_type(size, kCubicF32, kCubicF64);
  const Value square = size * size;
  const Value square_low = fma(size, size, -square);
  const Value slope = fma(square, cubic.high, linear.high);
  const Value slope_rounding = fma(square, cubic.high, linear.high - slope);
  const Value slope_low =
      slope_rounding + fma(square_low, cubic.high, fma(square, cubic.low, linear.low));
  const Value z = size * slope;
  const Value z_low = fma(size, slope_low, fma(size, slope, -z));
  return exp_parts(-z, -z_low);
}

/// sigmoid(x * slope). The sum is scaled by 2^-24 so that ex2 and rcp, which flush, stay in range
/// down to the subnormals of bf16.
Value logistic_for_half(Value x, Input slope_times_minus_log2e) {
  return rcp_approx(ex2_approx(fma(x, slope_times_minus_log2e, -24)) + 0x1p-24) * 0x1p-24;
}

/// x * gate, where the gate is 0 at -infinity.
Value gated(Value x, Value gate) { return max(x, -logistic_limit(x)) * gate; }

}  // namespace

Value sigmoid(Value x, Accuracy accuracy) {
  if (accuracy == Accuracy::half) return logistic_for_half(x, -kLog2E);
  const double limit = logistic_limit(x);
  const ExpParts decay = exp_parts(-abs(clamp(x, -limit, limit)));
  return scaled_logistic(x.builder().real(x.type(), 1), x < 0, decay);
}

Value silu(Value x, Accuracy accuracy) {
  if (accuracy == Accuracy::half) return gated(x, logistic_for_half(x, -kLog2E));
  const double limit = logistic_limit(x);
  const Value held = clamp(x, -limit, limit);
  return select(x > limit, x, scaled_logistic(held, x < 0, exp_parts(-abs(held))));
}

Value gelu(Value x, Accuracy accuracy) {
  if (accuracy == Accuracy::half) {
    const Value slope = fma(x * x, -kLog2E * kCubicF64.high, -kLog2E * kLinearF64.high);
    return gated(x, logistic_for_half(x, slope));
  }
  const double limit = by_type(x, 11.0, 22.0);  // where z is about the logistic limit
  const Value held = clamp(x, -limit, limit);
  return select(x > limit, x, scaled_logistic(held, x < 0, gelu_decay(abs(held))));
}

}  // namespace ocblas::ptxgen::math
