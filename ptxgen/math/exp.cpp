// This file computes e^x = 2^n e^r, with n the integer nearest to x / ln 2 and a polynomial for
// e^r. The hardware's ex2 is only good to 2 ULP, and f64 has none. The constants come from
// exp.sollya.

#include "ptxgen/math/exp.hpp"

#include <cmath>
#include <optional>

#include "ptxgen/math/math.hpp"
#include "ptxgen/math/toolkit.hpp"

namespace ocblas::ptxgen::math {
namespace {

constexpr TwoParts kLn2F32{0x1.62e43p-1, -0x1.05c61p-29};
constexpr TwoParts kLn2F64{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};

// These approximate (e^r - 1 - r) / r^2. The relative errors in e^r are 2^-28.1 and 2^-57.7.
constexpr Coefficients kExpF32{0x1.fffffap-2, 0x1.555492p-3, 0x1.555a26p-5, 0x1.123988p-7,
                               0x1.694cd2p-10};
constexpr Coefficients kExpF64{0x1.000000000000ap-1,  0x1.55555555554fep-3,  0x1.55555555506acp-5,
                               0x1.1111111126b2ep-7,  0x1.6c16c1847c94ap-10, 0x1.a01a012ffa313p-13,
                               0x1.a019994c1319bp-16, 0x1.71df18b9a77afp-19, 0x1.28ae10fc92d74p-22,
                               0x1.ad9371fbf06c3p-26};

/// Returns 2^n e^r.
ExpParts from_reduced(Value n, Pair r) {
  const Value whole = r.rounded();
  const Value curve = polynomial(whole, by_type(whole, kExpF32, kExpF64));
  // The linear term is added in two parts, so the rounding of r reaches only the smaller terms.
  return {exact_sum_ordered(r.high, fma(whole * whole, curve, r.low)), n};
}

ExpParts reduce(Value x, std::optional<Value> low) {
  const TwoParts ln2 = by_type(x, kLn2F32, kLn2F64);
  const NearestInteger n = nearest_integer(x, kLog2E);
  const Value exact_rest = fma(n.real, -ln2.high, x);
  return from_reduced(n.integer,
                      {exact_rest, low ? fma(n.real, -ln2.low, *low) : n.real * -ln2.low});
}

/// Scales in two steps, because 2^n alone may overflow or underflow where the result does not.
Value assemble(const ExpParts& e) {
  const Type type = e.fraction.high.type();
  const Value first = e.exponent >> 1;
  const Value scale = power_of_two(type, first);
  return fma(e.fraction.high, scale, scale) * power_of_two(type, e.exponent - first);
}

/// Beyond these limits e^x is 0 or infinity.
Value in_range(Value x) { return clamp(x, by_type(x, -104.0, -746.0), by_type(x, 89.0, 710.0)); }

/// Beyond these limits 2^x is 0 or infinity.
Value in_binary_range(Value x) {
  return clamp(x, by_type(x, -152.0, -1076.0), by_type(x, 130.0, 1025.0));
}

Pair times_ln2(Value x) { return pair_like(x, by_type(x, kLn2F32, kLn2F64)) * x; }

int lift_of(Value x) { return by_type(x, 64, 128); }

}  // namespace

Value ExpParts::scale(Value factor) const {
  const int lift = lift_of(factor);
  return factor * power_of_two(factor.type(), exponent + lift) * std::ldexp(1, -lift);
}

Value ExpParts::power() const {
  const int lift = lift_of(fraction.high);
  return power_of_two(fraction.high.type(), exponent + lift) * std::ldexp(1, -lift);
}

ExpParts exp_parts(Value x) { return reduce(x, std::nullopt); }

ExpParts exp_parts(Pair x) { return reduce(x.high, x.low); }

// Squaring reaches the subnormals, which ex2 would flush.
Value exp4_for_half(Value x) {
  const Value root = ex2_approx(x);
  return root * root;
}

Value expm1_of_negative(Pair x) {
  const ExpParts e = exp_parts(x);
  const Value scale = power_of_two(x.high.type(), e.exponent);
  return fma(e.fraction.high, scale, scale - 1);
}

Value exp(Value x, Accuracy accuracy) {
  return accuracy == Accuracy::half ? exp4_for_half(x * (kLog2E / 2))
                                    : assemble(exp_parts(in_range(x)));
}

Value exp2(Value x, Accuracy accuracy) {
  if (accuracy == Accuracy::half) return exp4_for_half(x * 0.5);
  const Value held = in_binary_range(x);
  const NearestInteger n = nearest_integer(held, 1);
  return assemble(from_reduced(n.integer, times_ln2(held - n.real)));
}

Value expm1(Value x, Accuracy accuracy) {
  if (accuracy == Accuracy::half) {
    const Value near = x * polynomial(x, {1, 1.0 / 2, 1.0 / 6});
    return select(abs(x) < 0x1p-5, near, ex2_approx(x * kLog2E) - 1);
  }
  const ExpParts e = exp_parts(clamp(x, -40, by_type(x, 89.0, 710.0)));
  // This works at half size, since 2^n may overflow where the result does not.
  const Value scale = power_of_two(x.type(), e.exponent - 1);
  const Value far = 2 * fma(e.fraction.high, scale, scale - 0.5);
  return copysign(select(e.exponent == 0, e.fraction.high, far), x);
}

}  // namespace ocblas::ptxgen::math
