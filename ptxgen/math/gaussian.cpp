// This file computes erfc, gelu_erf and its slope from their tails, each a Gaussian times a factor
// that varies slowly. The square in the exponent is exact, and the factor is nearly 1 in t = (a -
// 4) / (a + 4), so the tails keep every digit down to the subnormals. The constants come from
// gaussian.sollya.

#include <numbers>

#include "ptxgen/math/exp.hpp"
#include "ptxgen/math/math.hpp"
#include "ptxgen/math/toolkit.hpp"

namespace ocblas::ptxgen::math {
namespace {

// These give erfc a = exp(-a^2) (1 + P) / (2 (a + 1/2)), to 2^-28.0 and 2^-55.8.
constexpr Coefficients kErfcF32{0x1.dd2c8cp-3,  -0x1.1df1bp-3, 0x1.f7f3f8p-7,   0x1.16eddep-4,
                                -0x1.9dd68cp-4, 0x1.7fe3c8p-4, -0x1.0fdcaap-4,  0x1.30b4p-5,
                                -0x1.062aa6p-6, 0x1.4fbbb8p-8, -0x1.1921e6p-10, -0x1.4768b8p-11};
constexpr Coefficients kErfcF64{
    0x1.dd2c8b74febf6p-3,   -0x1.1df1ad154a29bp-3,  0x1.f7f5df66fdb9p-7,    0x1.16ecefcfa5f93p-4,
    -0x1.9ddb23c3ea45dp-4,  0x1.7fee004df7a77p-4,   -0x1.0fb06dfe38991p-4,  0x1.3079edf9ed787p-5,
    -0x1.09623885b372ap-6,  0x1.49c6718ef2c2ep-8,   -0x1.8d4a9bf3550a2p-11, -0x1.a1de7d7d21029p-13,
    0x1.3be0977bc3564p-13,  -0x1.996b043c16256p-16, -0x1.789ff9382004dp-17, 0x1.7fbd2fab0cfe4p-18,
    0x1.42d34dadf7bf8p-22,  -0x1.c0b17a3f48074p-21, 0x1.0f66eff267eedp-24,  0x1.f22175ae59f34p-24,
    -0x1.0ab4e5a3909e1p-27, -0x1.dedf6e0c30ec6p-27, -0x1.05d9424367916p-29};
// The normal distribution's tail is exp(-a^2 / 2) (1 + P) / (2 (a + 1)), to 2^-28.4 and 2^-53.8.
constexpr Coefficients kTailF32{-0x1.c9e15ap-5, -0x1.8c18fp-3,   0x1.cabdb2p-6,  0x1.d4956cp-5,
                                -0x1.07c43cp-4, 0x1.25e9ccp-5,   -0x1.47c512p-7, -0x1.38e838p-11,
                                0x1.69f48ap-10, -0x1.20085ap-13, -0x1.3b997ap-13};
constexpr Coefficients kTailF64{
    -0x1.c9e159045ebfp-5,  -0x1.8c18f2086e32ep-3,  0x1.cabd72a61039dp-6,   0x1.d4969f10dd28ap-5,
    -0x1.07c3c25835629p-4, 0x1.25dd7206574cfp-5,   -0x1.47d5fc6de0ef9p-7,  -0x1.2b7f5f2bb6759p-11,
    0x1.6c5380b36b93p-10,  -0x1.8c118e90e7aa2p-13, -0x1.707b34f577441p-13, 0x1.64818895b805fp-15,
    0x1.c92eff34947d8p-16, -0x1.cc709118e1a0ep-18, -0x1.5e0bbc6369c6fp-18, 0x1.afba1819a085dp-21,
    0x1.23a2aca32b269p-20, 0x1.84a67af8042edp-28,  -0x1.b242b1599d278p-23, -0x1.449ffaa37386fp-25,
    0x1.85843098e44efp-26, 0x1.2b027905b05b2p-27,  0x1.b84d544018beep-32};
// gelu_erf's slope at -a is exp(-a^2 / 2) (root - a) (1 + P) / 2, to 2^-30.0 and 2^-55.7.
constexpr Coefficients kSlopeF32{-0x1.3590c4p-4,  -0x1.a763p-3,   0x1.ef4ff4p-4,   -0x1.cc1e2ap-5,
                                 0x1.377708p-6,   -0x1.d4c7b2p-9, -0x1.47196cp-12, 0x1.851154p-12,
                                 -0x1.d2ab2ep-16, -0x1.15b7e4p-15};
constexpr Coefficients kSlopeF64{
    -0x1.3590c3ded5ce8p-4,  -0x1.a763001ac67d8p-3,  0x1.ef4ff801378f7p-4,   -0x1.cc1e2623d9a28p-5,
    0x1.37754d817286cp-6,   -0x1.d4c82229b2eddp-9,  -0x1.443f63fea9b7cp-12, 0x1.85999bc441f43p-12,
    -0x1.25380a6b0a8d7p-15, -0x1.2e936684eb9c2p-15, 0x1.dafac55240b73p-18,  0x1.298390148e1d9p-18,
    -0x1.08304cd10bf26p-20, -0x1.76d461983207ep-21, 0x1.c1052f59464e3p-24,  0x1.0d3c1d7311c65p-23,
    -0x1.77e687f027783p-30, -0x1.6d2c581848b3fp-26, -0x1.c921631d6b974p-29, 0x1.42be7ad6e67efp-29,
    0x1.aa1e04417679ep-31,  0x1.762ff3b882e5cp-37};
constexpr TwoParts kRootF32{0x1.80ead2p-1, -0x1.a03fd4p-27};
constexpr TwoParts kRootF64{0x1.80ead197f00b4p-1, -0x1.13e74c58cada8p-56};
// The same tail is exp(-a^2 / 2) u (1 + P(u)) / 2 with u = 1 / (a + 3), to 2^-20.1.
constexpr Coefficients kTailForHalf{-0x1.9d3d0ep-3, 0x1.3008fp1,   0x1.b183fep2,  0x1.490ecap3,
                                    0x1.624e6ep5,   -0x1.12c276p3, -0x1.11b1b6p8, 0x1.335b4ep8};

/// Past this, the normal tail rounds to zero, even times a.
double normal_limit(Value x) { return by_type(x, 15.0, 39.0); }

/// Returns exp(-rate a^2) (1 + P(t)) / 2, with the fractions of the two factors merged.
ExpParts gaussian_times_factor(Value a, double rate, Coefficients coefficients) {
  const ExpParts e = exp_parts(exact_product(rate == 1 ? -a : a * -rate, a));
  // In this form t is most exact near a = 0, where P is steepest.
  const Value p = polynomial(fma(a, rough_reciprocal(fma(a, 0.5, 2)), -1), coefficients);
  const Value q = e.fraction.high;
  return {exact_sum(q, fma(p, q, p)), e.exponent - 1};
}

/// Returns (1 + fraction) / (a + offset). The remainder is formed from the separate terms, so
/// neither sum's rounding reaches the result.
Value over_sum(const ExpParts& numerator, Value a, double offset) {
  const Value fraction = numerator.fraction.high;
  const Value inverse = reciprocal_to_correct(a + offset);
  const Value estimate = fma(fraction, inverse, inverse);
  return fma(fma(-estimate, a, fma(estimate, -offset, 1)) + fraction, inverse, estimate);
}

/// Returns the normal tail divided by its Gaussian.
Value tail_factor_for_half(Value a) {
  const Value half_u = rcp_approx(fma(a, 2, 6));
  return fma(half_u, polynomial(half_u + half_u, kTailForHalf), half_u);
}

Value lifted_gaussian(Value a) { return lifted_exp2(a * a, -kLog2E / 2); }

Value lifted_normal_tail(Value a) { return tail_factor_for_half(a) * lifted_gaussian(a); }

Value erfc_of_size(Value x, Accuracy accuracy) {
  if (accuracy == Accuracy::half) {
    return lifted_normal_tail(abs(x) * std::numbers::sqrt2) * (2 * kHalfDrop);
  }
  const Value a = size_up_to(x, by_type(x, 10.5, 27.5));
  const ExpParts tail = gaussian_times_factor(a, 1, by_type(x, kErfcF32, kErfcF64));
  return tail.scale(over_sum(tail, a, 0.5));
}

/// Returns -gelu_erf(-a).
Value dip(Value a, Accuracy accuracy) {
  if (accuracy == Accuracy::half) return a * lifted_normal_tail(a) * kHalfDrop;
  const ExpParts tail = gaussian_times_factor(a, 0.5, by_type(a, kTailF32, kTailF64));
  return tail.scale(over_sum(tail, a, 1) * a);
}

Value slope_at_minus(Value a, Accuracy accuracy) {
  if (accuracy == Accuracy::half) {
    constexpr double kDensity = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    return fma(a, -kDensity, tail_factor_for_half(a)) * lifted_gaussian(a) * kHalfDrop;
  }
  const TwoParts root = by_type(a, kRootF32, kRootF64);
  const Pair distance = pair_like(a, root) + -a;
  const ExpParts tail = gaussian_times_factor(a, 0.5, by_type(a, kSlopeF32, kSlopeF64));
  return tail.scale((tail.significand() * distance).rounded());
}

}  // namespace

Value erfc(Value x, Accuracy accuracy) {
  const Value tail = erfc_of_size(x, accuracy);
  return select(x < 0, 2 - tail, tail);
}

// Since gelu_erf(x) - gelu_erf(-x) = x, the two slopes add up to 1.

Value gelu_erf(Value x, Accuracy accuracy) {
  const Value positive_part = select(top_word(x) < 0, 0, x);
  return copysign(positive_part - dip(size_up_to(x, normal_limit(x)), accuracy), x);
}

Value gelu_erf_slope(Value x, Accuracy accuracy) {
  const Value slope = slope_at_minus(size_up_to(x, normal_limit(x)), accuracy);
  return select(x < 0, slope, 1 - slope);
}

}  // namespace ocblas::ptxgen::math
