// This file computes sigmoid, silu, gelu, and the slopes of these and of tanh. The functions are
// all factor * sigmoid(z). For gelu that form replaces 1 + tanh, which loses every digit in the
// negative tail. The constants come from logistic.sollya.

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

/// Returns the x at which gelu's z is about exp_tail_limit.
double gelu_limit(Value x) { return by_type(x, 11.0, 22.0); }

/// Returns z in two parts, since an absolute error in z is a relative one in e^-z, and z reaches
/// the hundreds.
Pair gelu_argument(Value size) {
  const TwoParts linear = by_type(size, kLinearF32, kLinearF64);
  const TwoParts cubic = by_type(size, kCubicF32, kCubicF64);
  const Pair square = exact_product(size, size);
  const Value slope = fma(square.high, cubic.high, linear.high);
  const Value slope_rounding = fma(square.high, cubic.high, linear.high - slope);
  const Value from_low_parts = fma(square.low, cubic.high, fma(square.high, cubic.low, linear.low));
  return Pair{slope, slope_rounding + from_low_parts} * size;
}

/// Returns factor * sigmoid(z), from decay = e^-|z|. Where z is negative that is factor * decay /
/// (1 + decay), and the power of two is applied last to round a subnormal once.
Value scaled_logistic(Value factor, Value negative, const ExpParts& decay) {
  const Value fraction = decay.fraction.high;
  const Value numerator = select(negative, fma(factor, fraction, factor), factor);
  const Value ratio = divide_by_normal(numerator, fma(fraction + 1, decay.power(), 1));
  return select(negative, decay.scale(ratio), ratio);
}

/// Returns 1 + decay.
Pair one_plus(const ExpParts& decay) {
  return add_ordered(1, scaled(decay.significand(), decay.power()));
}

/// Returns factor * sigmoid'(z), which is factor * decay / (1 + decay)^2.
template <class Factor>
Value scaled_logistic_slope(Factor factor, const ExpParts& decay) {
  const Pair sum = one_plus(decay);
  return decay.scale(quotient(decay.significand() * factor, sum * sum));
}

/// The slope of x sigmoid(z(x)) is sigmoid'(z) (1 + decay - a z'(a)) at x = -a, and 1 less that at
/// a.
Value gated_slope(Value x, Pair z, Pair a_times_z_slope) {
  const ExpParts decay = exp_parts(-z);
  const Value slope = scaled_logistic_slope(one_plus(decay) + -a_times_z_slope, decay);
  return select(x < 0, slope, 1 - slope);
}

/// Returns sigmoid(x * slope), lifted by 2^kHalfLift.
Value lifted_logistic(Value x, Input slope_times_minus_log2e) {
  return rcp_approx(ex2_approx(fma(x, slope_times_minus_log2e, -kHalfLift)) + kHalfDrop);
}

/// Returns x * gate. A large x would overflow while lifted, and its gate is 1.
Value gated_for_half(Value x, Value lifted_gate) {
  return select(x > 64, x, max(x, -exp_tail_limit(x)) * lifted_gate * kHalfDrop);
}

Value gelu_exponent_slope(Value x) {
  return fma(x * x, -kLog2E * kCubicF64.high, -kLog2E * kLinearF64.high);
}

/// Returns the lifted sigmoid'(z), from the lifted e^-|z|.
Value lifted_logistic_slope(Value lifted_decay) {
  const Value sum = fma(lifted_decay, kHalfDrop, 1);
  return lifted_decay * rcp_approx(sum * sum);
}

Value gated_slope_for_half(Value x, Value lifted_decay, Value a_times_z_slope) {
  const Value factor = fma(lifted_decay, kHalfDrop, 1) - a_times_z_slope;
  const Value slope = lifted_logistic_slope(lifted_decay) * factor * kHalfDrop;
  return select(x < 0, slope, 1 - slope);
}

/// Returns rate^2 sigmoid'(rate x).
Value bell(Value x, double rate, Accuracy accuracy) {
  if (accuracy == Accuracy::half) {
    return lifted_logistic_slope(lifted_exp2(abs(x), -rate * kLog2E)) * (rate * rate * kHalfDrop);
  }
  const ExpParts decay = exp_parts(size_up_to(x, exp_tail_limit(x) / rate) * -rate);
  return scaled_logistic_slope(constant_like(x, rate * rate), decay);
}

}  // namespace

Value sigmoid(Value x, Accuracy accuracy) {
  if (accuracy == Accuracy::half) return lifted_logistic(x, -kLog2E) * kHalfDrop;
  return scaled_logistic(constant_like(x, 1), x < 0, exp_parts(-size_up_to(x, exp_tail_limit(x))));
}

Value silu(Value x, Accuracy accuracy) {
  if (accuracy == Accuracy::half) return gated_for_half(x, lifted_logistic(x, -kLog2E));
  const double limit = exp_tail_limit(x);
  const Value held = clamp(x, -limit, limit);
  return select(x > limit, x, scaled_logistic(held, x < 0, exp_parts(-abs(held))));
}

Value gelu(Value x, Accuracy accuracy) {
  if (accuracy == Accuracy::half)
    return gated_for_half(x, lifted_logistic(x, gelu_exponent_slope(x)));
  const double limit = gelu_limit(x);
  const Value held = clamp(x, -limit, limit);
  return select(x > limit, x, scaled_logistic(held, x < 0, exp_parts(-gelu_argument(abs(held)))));
}

Value sigmoid_slope(Value x, Accuracy accuracy) { return bell(x, 1, accuracy); }

Value tanh_slope(Value x, Accuracy accuracy) { return bell(x, 2, accuracy); }

Value silu_slope(Value x, Accuracy accuracy) {
  const Value size = size_up_to(x, exp_tail_limit(x));
  if (accuracy == Accuracy::half) return gated_slope_for_half(x, lifted_exp2(size, -kLog2E), size);
  const Pair z{size, constant_like(x, 0)};
  return gated_slope(x, z, z);
}

Value gelu_slope(Value x, Accuracy accuracy) {
  const Value size = size_up_to(x, gelu_limit(x));
  if (accuracy == Accuracy::half) {
    const Value z_slope = fma(size * size, 3 * kCubicF64.high, kLinearF64.high);
    return gated_slope_for_half(x, lifted_exp2(size, gelu_exponent_slope(size)), size * z_slope);
  }
  // This uses a z'(a) = 3 z - 2 linear a.
  const Pair z = gelu_argument(size);
  const TwoParts linear = by_type(x, kLinearF32, kLinearF64);
  const Pair linear_part = pair_like(x, {-2 * linear.high, -2 * linear.low}) * size;
  return gated_slope(x, z, z * constant_like(x, 3) + linear_part);
}

}  // namespace ocblas::ptxgen::math
