#pragma once

#include <numbers>

#include "ptxgen/math/pair.hpp"

/// This file has the parts of the exponential that other functions build on.
namespace ocblas::ptxgen::math {

inline constexpr double kLog2E = std::numbers::log2e;

/// This holds e^x as (1 + fraction) 2^exponent, so that a caller can delay the rounding and the
/// underflow.
struct ExpParts {
  /// The fraction is in [-0.3, 0.42].
  Pair fraction;
  /// The exponent is an s32.
  Value exponent;

  Pair significand() const { return add_ordered(1, fraction); }

  /// Returns factor 2^exponent, rounded once if it is subnormal. The exponent may be 64 below the
  /// normal range (128 in f64), and must stay as far below its top.
  Value scale(Value factor) const;
  /// Returns 2^exponent, with the same limits.
  Value power() const;
};

/// |x| must be below a few thousand.
ExpParts exp_parts(Value x);
ExpParts exp_parts(Pair x);

/// Returns 2^(2 x), for a 16-bit result.
Value exp4_for_half(Value x);
/// Returns e^x - 1, for x from -40 to 0.
Value expm1_of_negative(Pair x);

// For 16-bit results, tiny values are "lifted": they are kept 2^40 too large until their last step,
// because the hardware's ex2 and rcp flush subnormals.
inline constexpr double kHalfLift = 40;
inline constexpr double kHalfDrop = 0x1p-40;

/// Returns 2^(a b + kHalfLift).
inline Value lifted_exp2(Input a, Input b) { return ex2_approx(fma(a, b, kHalfLift)); }

}  // namespace ocblas::ptxgen::math
