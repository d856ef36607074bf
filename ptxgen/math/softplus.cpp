// This file computes softplus and mish.

#include "ptxgen/math/exp.hpp"
#include "ptxgen/math/log.hpp"
#include "ptxgen/math/math.hpp"
#include "ptxgen/math/toolkit.hpp"

namespace ocblas::ptxgen::math {

// In the form max(x, 0) + log1p(e^-|x|), nothing overflows and nothing cancels.
Value softplus(Value x, Accuracy accuracy) {
  const Value decay = exp(-abs(x), accuracy);
  const bool half = accuracy == Accuracy::half;
  return max(x, 0) + (half ? log_for_half(decay + 1, decay) : log1p_of_fraction(decay));
}

// tanh(softplus x) is g / (g + 2) for g = e^x (e^x + 2), so one exponential is enough.
Value mish(Value x, Accuracy accuracy) {
  constexpr double kIdentityFrom = 20;
  const Value held = clamp(x, -exp_tail_limit(x), kIdentityFrom);
  if (accuracy == Accuracy::half) {
    const Value lifted = lifted_exp2(held, kLog2E);
    const Value lifted_g = lifted * fma(lifted, kHalfDrop, 2);
    const Value result = held * lifted_g * rcp_approx(fma(lifted_g, kHalfDrop, 2)) * kHalfDrop;
    return select(x > kIdentityFrom, x, result);
  }
  const ExpParts e = exp_parts(held);
  const Pair significand = e.significand();
  const Value two = constant_like(x, 2);
  const Pair unscaled_g = significand * (scaled(significand, e.power()) + two);
  const Value ratio = quotient(unscaled_g * held, scaled(unscaled_g, e.power()) + two);
  return select(x > kIdentityFrom, x, copysign(e.scale(ratio), x));
}

}  // namespace ocblas::ptxgen::math
