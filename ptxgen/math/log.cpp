// This file computes logarithms from x = 2^k m, with m within sqrt(2) of 1. Then log m = s + s^3
// P(s^2) for s = 2 (m - 1) / (m + 1). The reciprocal costs less than the terms it saves, and s is
// found in two parts. The hardware's lg2 has no relative bound near 1. The constants come from
// log.sollya.

#include "ptxgen/math/log.hpp"

#include <cmath>
#include <numbers>

#include "ptxgen/math/math.hpp"
#include "ptxgen/math/toolkit.hpp"

namespace ocblas::ptxgen::math {
namespace {

// These are P, in s^2. The relative errors in log m are 2^-30.1 and 2^-59.3.
constexpr Coefficients kLogF32{0x1.55557ap-4, 0x1.995ed6p-7, 0x1.31e096p-9};
constexpr Coefficients kLogF64{0x1.5555555555592p-4,  0x1.999999997ff2bp-7, 0x1.24924941e082ap-9,
                               0x1.c71c52148103dp-12, 0x1.74663d045e55p-14, 0x1.39a1e2da1a237p-16,
                               0x1.2f041b9804a66p-18};
// The high parts are short enough for k times them to be exact.
constexpr TwoParts kShortLn2F32{0x1.62e4p-1, 0x1.7f7d1cp-20};
constexpr TwoParts kShortLn2F64{0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45};
constexpr TwoParts kLog2EF32{0x1.715476p0, 0x1.4ae0cp-26};
constexpr TwoParts kLog2EF64{0x1.71547652b82fep0, 0x1.777d0ffda0d24p-56};
// This approximates (log(1 + f) - f) / f^2 for |f| <= 1/4, for an error of 2^-22.7.
constexpr Coefficients kLog1pForHalf{-0x1.000078p-1, 0x1.5556e2p-2,  -0x1.ff0e2ep-3,
                                     0x1.987b3ap-3,  -0x1.732126p-3, 0x1.4234cap-3};

constexpr double kSubnormalLift = 0x1p64;

struct Reduced {
  /// The exponent is held as a float.
  Value k;
  Pair s;
};

/// x must be positive and finite.
Reduced reduce(Value x, bool may_be_subnormal) {
  // This counts only the bits in the word that holds the exponent.
  const int fraction_bits = by_type(x, 23, 20);
  const int32_t root_half = by_type(x, 0x3F3504F3, 0x3FE6A09E);
  const Value is_subnormal = x < by_type(x, 0x1p-126, 0x1p-1022);
  const Value normal = may_be_subnormal ? select(is_subnormal, x * kSubnormalLift, x) : x;
  const Value top = top_word(normal);
  const Value steps = (top - root_half) & -(1 << fraction_bits);
  const Value m = with_top_word(normal, top - steps);
  Value k = steps >> fraction_bits;
  if (may_be_subnormal) k = select(is_subnormal, k - 64, k);

  const Value f = m - 1;
  const Value inverse = rough_reciprocal(fma(m, 0.5, 0.5));
  const Value s = f * inverse;
  return {convert(x.type(), k), {s, fma(s * -0.5, f, f - s) * inverse}};
}

/// Returns k ln 2 + log_m. The low part is left large, at up to a hundredth of the high one.
Pair combine(Value k, Pair log_m) {
  const TwoParts ln2 = by_type(k, kShortLn2F32, kShortLn2F64);
  const Pair sum = exact_sum_ordered(k * ln2.high, log_m.high);
  return {sum.high, sum.low + fma(k, ln2.low, log_m.low)};
}

Pair log_parts(Value x, bool may_be_subnormal) {
  const auto [k, s] = reduce(x, may_be_subnormal);
  const Value square = s.high * s.high;
  const Value curve = polynomial(square, by_type(x, kLogF32, kLogF64));
  return combine(k, {s.high, fma(s.high * square, curve, s.low)});
}

/// Returns `result` where x is positive and finite, and elsewhere what any logarithm gives.
Value with_limits(Value x, Value result) {
  const Value limit = select(x == 0, -HUGE_VAL, select(x < 0, std::nan(""), x));
  return select((x > 0) & (x < HUGE_VAL), result, limit);
}

/// Returns log(1 + x), for u = 1 + x positive and finite. What the sum lost, over u, is added back.
Value log1p_parts(Value x, Value u) {
  const Pair logarithm = log_parts(u, false);
  return logarithm.high + fma(x - (u - 1), rough_reciprocal(u), logarithm.low);
}

}  // namespace

Value log1p_of_fraction(Value x) { return log1p_parts(x, x + 1); }

Value log_for_half(Value u, Value f) {
  const Value near = f * fma(f, polynomial(f, kLog1pForHalf), 1);
  return select(abs(f) < 0.25, near, lg2_approx(u) * std::numbers::ln2);
}

Value log(Value x, Accuracy accuracy) {
  if (accuracy == Accuracy::half) return log_for_half(x, x - 1);
  return with_limits(x, log_parts(x, true).rounded());
}

Value log2(Value x, Accuracy accuracy) {
  if (accuracy == Accuracy::half) return log_for_half(x, x - 1) * std::numbers::log2e;
  const Pair factor = pair_like(x, by_type(x, kLog2EF32, kLog2EF64));
  return with_limits(x, (log_parts(x, true) * factor).rounded());
}

Value log1p(Value x, Accuracy accuracy) {
  const Value u = x + 1;
  if (accuracy == Accuracy::half) return log_for_half(u, x);
  return with_limits(u, copysign(log1p_parts(x, u), x));
}

}  // namespace ocblas::ptxgen::math
