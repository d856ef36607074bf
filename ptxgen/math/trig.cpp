// This file computes sin, cos and tan. The angle is reduced to within about pi/4 of an axis, where
// sin and cos are short polynomials from trig.sollya. The hardware's sin has only an absolute
// bound, and none for large angles.

#include "ptxgen/ir/builder.hpp"
#include "ptxgen/math/angle.hpp"
#include "ptxgen/math/math.hpp"
#include "ptxgen/math/toolkit.hpp"

namespace ocblas::ptxgen::math {
namespace {

// These approximate (sin r - r) / r^3, in r^2. The relative errors in sin are 2^-27.8 and 2^-57.7.
constexpr Coefficients kSinF32{-0x1.555544p-3, 0x1.1106d2p-7, -0x1.99224cp-13};
constexpr Coefficients kSinF64{-0x1.5555555555547p-3,  0x1.111111110f5b1p-7,
                               -0x1.a01a019bb9c8cp-13, 0x1.71de352c24b3dp-19,
                               -0x1.ae5e2b446eac1p-26, 0x1.5d81ed9be1e0dp-33};
// These approximate (cos r - 1) / r^2, in r^2. The relative errors in cos are 2^-32.7 and 2^-63.6.
constexpr Coefficients kCosF32{-0x1p-1, 0x1.55554ap-5, -0x1.6c0c1cp-10, 0x1.99e23p-16};
constexpr Coefficients kCosF64{-0x1p-1,
                               0x1.5555555555549p-5,
                               -0x1.6c16c16c14c1bp-10,
                               0x1.a01a019c317f1p-16,
                               -0x1.27e4f7b0bff3p-22,
                               0x1.1ee9b1207837fp-29,
                               -0x1.8f90f16ba56eap-37};

struct SinCos {
  Value quadrant;
  /// These two are taken of what is left of |x| in that quadrant.
  Value sin;
  Value cos;
};

SinCos near_axis(Value x, Accuracy accuracy) {
  const auto [quadrant, rest] = reduce_angle(abs(x), accuracy);
  const Value r = rest.high;
  const Value square = r * r;
  const Value sin_curve = polynomial(square, by_type(x, kSinF32, kSinF64));
  const Value cos_curve = polynomial(square, by_type(x, kCosF32, kCosF64));
  const Value sin = r + fma(r * square, sin_curve, rest.low);
  if (accuracy == Accuracy::half) return {quadrant, sin, fma(square, cos_curve, 1)};
  return {quadrant, sin, 1 + fma(square, cos_curve, -r * rest.low)};
}

/// Only the ratio of sin to cos is right, to 2^-18, since they are four steps of tan's continued
/// fraction.
SinCos ratio_for_half(Value x) {
  const auto [quadrant, rest] = reduce_angle(abs(x), Accuracy::half);
  const Value r = rest.rounded();
  const Value square = r * r;
  return {quadrant, r * fma(square, -10, 105), fma(square - 45, square, 105)};
}

/// Flips the sign where the top bit of `flip` is set.
Value flipped(Value x, Value flip) {
  return with_top_word(x, top_word(x) ^ (flip & x.builder().from_bits(Type::s32, 0x80000000)));
}

Value is_odd(Value quadrant) { return (quadrant & 1) != 0; }

}  // namespace

Value sin(Value x, Accuracy accuracy) {
  const SinCos near = near_axis(x, accuracy);
  return flipped(select(is_odd(near.quadrant), near.cos, near.sin),
                 (near.quadrant << 30) ^ top_word(x));
}

Value cos(Value x, Accuracy accuracy) {
  const SinCos near = near_axis(x, accuracy);
  return flipped(select(is_odd(near.quadrant), near.sin, near.cos), (near.quadrant + 1) << 30);
}

Value tan(Value x, Accuracy accuracy) {
  const bool half = accuracy == Accuracy::half;
  const SinCos near = half ? ratio_for_half(x) : near_axis(x, accuracy);
  const Value odd = is_odd(near.quadrant);
  const Value above = select(odd, near.cos, near.sin);
  const Value below = select(odd, -near.sin, near.cos);
  return flipped(half ? above * rcp_approx(below) : divide_by_normal(above, below), top_word(x));
}

}  // namespace ocblas::ptxgen::math
