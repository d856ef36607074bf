// This file computes |x|^y = 2^(y log2 |x|). An absolute error in that exponent is a relative one
// in the result, and it reaches the hundreds, so the logarithm and the product are carried in two
// parts. All the steps before the last rounding err by under half an ULP, so a power that the type
// can hold is exact. The constants come from pow.sollya.

#include <cmath>
#include <limits>
#include <numbers>
#include <optional>

#include "ptxgen/ir/builder.hpp"
#include "ptxgen/math/exp.hpp"
#include "ptxgen/math/log.hpp"
#include "ptxgen/math/math.hpp"
#include "ptxgen/math/toolkit.hpp"

namespace ocblas::ptxgen::math {
namespace {

// The logarithm is taken to the base in which log m = A u + u^3 + u^3 P(u^2), for
// u = (m - 1) / (m + 1). The first two terms then need no constant in two parts.
constexpr double kA = 189.0 / 64;
// These are P. The relative errors in log m are 2^-37.5 and 2^-73.
constexpr Coefficients kPowLogF32{-0x1.00001p-6, 0x1.2e670cp-1, 0x1.af7bf8p-2, 0x1.64912ap-2};
constexpr Coefficients kPowLogF64{-0x1p-6,
                                  0x1.2e66666666663p-1,
                                  0x1.b0000000012d4p-2,
                                  0x1.4ffffffebad31p-2,
                                  0x1.12e8bae5cf355p-2,
                                  0x1.d13a9bb2b9a87p-3,
                                  0x1.934ad7782abe2p-3,
                                  0x1.6101fe60d3224p-3,
                                  0x1.6ad792a1cf8d8p-3};
// These give the slope of log m in u, as a polynomial in u^2, within 2^-13.1 and 2^-20.1.
constexpr Coefficients kLogSlopeF32{0x1.79f532p1, 0x1.856cc6p1};
constexpr Coefficients kLogSlopeF64{0x1.7a0014ab50425p1, 0x1.79ceba11efc0bp1, 0x1.8b4431716bfd6p1};

/// log 2 is high (1 + excess), and any exponent times `high` is exact.
struct Octave {
  double high;
  double excess;
};
constexpr Octave kOctaveF32{0x1.0602p0, 0x1.d29c6p-18};
constexpr Octave kOctaveF64{0x1.06027763ecp0, -0x1.93b88bbf3dd31p-43};
// This is 1 / log 2, which is below 1, so that no exponent overflows by it.
constexpr TwoParts kToBase2F32{0x1.f441a4p-1, 0x1.53d04p-27};
constexpr TwoParts kToBase2F64{0x1.f441a454f4101p-1, 0x1.ea27a3e41b5e3p-55};

// These approximate (2^r - 1) / r, less the rounded ln 2. The relative errors in 2^r are 2^-28.6
// and 2^-58.
constexpr Coefficients kExp2F32{0x1.86b61cp-26, 0x1.ebfbdcp-3,  0x1.c6aeccp-5,
                                0x1.3b2d5ep-7,  0x1.5f4cd6p-10, 0x1.4204dcp-13};
constexpr Coefficients kExp2F64{0x1.7e53e4b8154a5p-55, 0x1.ebfbdff82c5a4p-3,  0x1.c6b08d7049fd7p-5,
                                0x1.3b2ab6fba01a3p-7,  0x1.5d87fe78d000fp-10, 0x1.4309130ec3621p-13,
                                0x1.ffcbfb9eb3155p-17, 0x1.62bfc7c8bb3aap-20, 0x1.b5269129cc093p-24,
                                0x1.e61b11f12eb77p-28, 0x1.e77f9ea9e385bp-32};

constexpr int kSubnormalLiftBits = 64;

/// Returns the number of fraction bits in the word that holds the exponent.
int fraction_bits(Value x) { return by_type(x, 23, 20); }
int bias(Value x) { return by_type(x, 127, 1023); }

/// Returns a b + c. The difference of c and the rounded result must be exact.
Pair exact_fma(Input a, Input b, Input c) {
  const Value high = fma(a, b, c);
  return {high, fma(a, b, c - high)};
}

struct ReducedBase {
  /// This is within sqrt(2) of 1.
  Value m;
  /// This is k times the high part of log 2.
  Value octaves;
};

/// Splits a positive, finite size into 2^k m. `lifted` is the size times 2^kSubnormalLiftBits.
ReducedBase reduce(Value size, Value lifted) {
  const int32_t one = bias(size) << fraction_bits(size);
  const int32_t root_half = by_type(size, 0x3F3504F3, 0x3FE6A09E);
  const Value is_subnormal = size < by_type(size, 0x1p-126, 0x1p-1022);
  const Value normal = select(is_subnormal, lifted, size);
  const Value top = top_word(normal);
  const Value field = (top + (one - root_half)) & -(1 << fraction_bits(size));

  const double octave = by_type(size, kOctaveF32, kOctaveF64).high;
  const Value offset = select(is_subnormal, -(bias(size) + kSubnormalLiftBits) * octave,
                              constant_like(size, -bias(size) * octave));
  return {with_top_word(normal, top - field + one),
          fma(convert(size.type(), field), std::ldexp(octave, -fraction_bits(size)), offset)};
}

/// The result is within 2^-33 in f32, where the low part is up to 2^-14.7 of the high one, and
/// within 2^-64 in f64. Where the high part is not finite, the low one may be anything.
Pair logarithm(Value size) {
  const Value lifted = size * std::ldexp(1, kSubnormalLiftBits);
  const auto [m, octaves] = reduce(size, lifted);
  const Value f = m - 1;
  const Value inverse = rough_reciprocal(m + 1);
  const Value u = f * inverse;
  const Value u_low = fma(-u, f, fma(u, -2, f)) * inverse;

  const Value square = u * u;
  const Pair factor = exact_fma(u, u, kA);
  const Value factor_low =
      fma(square, polynomial(square, by_type(u, kPowLogF32, kPowLogF64)), factor.low);
  Pair sum = exact_fma(u, factor.high, octaves);
  sum.low = fma(u_low, polynomial(square, by_type(u, kLogSlopeF32, kLogSlopeF64)), sum.low);
  sum.low = fma(octaves, by_type(u, kOctaveF32, kOctaveF64).excess, sum.low);
  sum.low = fma(u, factor_low, sum.low);
  // In f64 the exponent could make the low part too large for the polynomial of 2^r.
  if (size.type() == Type::f64) sum = exact_sum_ordered(sum.high, sum.low);
  const Value is_positive_and_finite = lifted > size;
  return {select(is_positive_and_finite, sum.high, (size - 1) * HUGE_VAL), sum.low};
}

/// Returns 2^t. Where t.high is out of range, t.low may be anything.
Value two_to_the(Pair t) {
  const Value held =
      clamp(t.high, by_type(t.high, -152.0, -1077.0), by_type(t.high, 130.0, 1026.0));
  const Value low = select(held == t.high, t.low, 0);
  // The sum's last place is worth 1, so its low bits hold the nearest integer and twice the bias.
  const double shifter = by_type(held, 0x1.8p23, 0x1.8p52) + 2 * bias(held);
  const Value shifted = held + shifter;
  const Value high = held - (shifted - shifter);

  const Value r = high + low;
  const Pair line = exact_fma(high, std::numbers::ln2, 1);
  const Value curve = polynomial(r, by_type(r, kExp2F32, kExp2F64));
  const Value significand = line.high + fma(r, curve, fma(low, std::numbers::ln2, line.low));

  // This scales in two steps, because the power of two alone may overflow or underflow.
  const Value fields =
      r.type() == Type::f32 ? bitcast(Type::u32, shifted) : split(bitcast(Type::u64, shifted))[0];
  const Value first = (fields << (fraction_bits(r) - 1)) & (~0U << fraction_bits(r));
  const Value second = (fields << fraction_bits(r)) - first;
  const auto scale = [&](Value word) {
    return with_top_word(constant_like(r, 0), bitcast(Type::s32, word));
  };
  return significand * scale(first) * scale(second);
}

/// Returns size^y, where `y_low` is what y's rounding lost. It is NaN for 0^0, inf^0 and 1^inf.
Value power_of_size(Value size, Value y, std::optional<Value> y_low, Accuracy accuracy) {
  if (accuracy == Accuracy::half)
    return exp4_for_half(y * (kLog2E / 2) * log_for_half(size, size - 1));
  const Pair to_base_2 = pair_like(y, by_type(y, kToBase2F32, kToBase2F64));
  return two_to_the((y_low ? to_base_2 * Pair{y, *y_low} : to_base_2 * y) * logarithm(size));
}

/// Gives `size` the sign of x where `odd` holds.
Value with_sign(Value size, Value x, Value odd) {
  const Value sign_bit = select(odd, size.builder().from_bits(Type::s32, 0x80000000), 0);
  return with_top_word(size, top_word(size) | (top_word(x) & sign_bit));
}

/// Past the ends of s32, the power of every f32 but 1 is 0 or infinity, as it is at those ends.
Value held_to_s32(Value k) {
  using Limits = std::numeric_limits<int32_t>;
  return k.type() == Type::s32 ? k : convert(Type::s32, min(max(k, Limits::min()), Limits::max()));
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
  const Value held = x.type() == Type::f32 ? held_to_s32(k) : k;
  const Value y = convert_toward_zero(x.type(), held);
  std::optional<Value> y_low;
  if (x.type() == Type::f32 || k.type() == Type::s64)
    y_low = convert(x.type(), held - convert_toward_zero(held.type(), y));
  return select(k == 0, 1, with_sign(power_of_size(abs(x), y, y_low, accuracy), x, (k & 1) != 0));
}

}  // namespace ocblas::ptxgen::math
