// This file computes tanh |x| = 1 - 2 / (e^(2|x|) + 1). That cancels near zero, where an odd
// polynomial from tanh.sollya takes over. Both are computed and one is chosen, since a warp would
// run both anyway.

#include "ptxgen/math/exp.hpp"
#include "ptxgen/math/math.hpp"
#include "ptxgen/math/toolkit.hpp"

namespace ocblas::ptxgen::math {
namespace {

constexpr double kPolynomialEnd = 0.625;

// These approximate (tanh x - x) / x^3, in x^2. The relative errors in tanh are 2^-27.6 and
// 2^-56.3.
constexpr Coefficients kTanhF32{-0x1.555532p-2, 0x1.110704p-3, -0x1.b838ap-5, 0x1.5211c4p-6,
                                -0x1.758facp-8};
constexpr Coefficients kTanhF64{
    -0x1.55555555554ffp-2,  0x1.111111110aca6p-3,  -0x1.ba1ba1b504efap-5, 0x1.664f477aa8e77p-6,
    -0x1.226e1627b6e15p-7,  0x1.d6cf279954cddp-9,  -0x1.7d689f11f3d1p-10, 0x1.3365faf253ba9p-11,
    -0x1.df54cb71231bdp-13, 0x1.438fb8f53266ep-14, -0x1.0da4a0f06ea3p-16};

/// The hardware's own tanh is off by 2^-11, a whole ULP of f16.
Value tanh_for_half(Value x) {
  const Value far = fma(rcp_approx(ex2_approx(x * (2 * kLog2E)) + 1), -2, 1);
  const Value near = x * fma(x * x, -1.0 / 3, 1);
  return select(abs(x) < 0x1p-4, near, far);
}

}  // namespace

Value tanh(Value x, Accuracy accuracy) {
  if (accuracy == Accuracy::half) return tanh_for_half(x);
  const Value size = abs(x);
  const Value square = x * x;
  const Value near = fma(size * square, polynomial(square, by_type(x, kTanhF32, kTanhF64)), size);

  // Past the limit the result rounds to 1.
  const ExpParts e = exp_parts(2 * min(size, by_type(x, 10.0, 20.0)));
  const Value scale = power_of_two(x.type(), e.exponent);
  const Value far = fma(reciprocal_of_normal(fma(e.fraction.high, scale, scale + 1)), -2, 1);
  return copysign(select(size >= kPolynomialEnd, far, near), x);
}

}  // namespace ocblas::ptxgen::math
