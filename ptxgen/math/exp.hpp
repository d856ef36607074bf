#pragma once

#include <numbers>

#include "ptxgen/math/pair.hpp"

namespace ocblas::ptxgen::math {

inline constexpr double kLog2E = std::numbers::log2e;

/// e^x as (1 + fraction) 2^exponent, so that a caller can delay the rounding and the underflow.
struct ExpParts {
  Pair fraction;   ///< in [-0.3, 0.42]
  Value exponent;  ///< s32

  Pair significand() const { return add_ordered(1, fraction); }

  /// factor 2^exponent, rounded once if it is subnormal. The exponent may be 64 below the normal
  /// range (128 in f64), and must stay as far below its top.
  Value scale(Value factor) const;
  /// 2^exponent, with the same limits.
  Value power() const;
};

/// For |x| below a few thousand.
ExpParts exp_parts(Value x);
ExpParts exp_parts(Pair x);

/// 2^(2 x), for a 16-bit result.
Value exp4_for_half(Value x);
/// e^x - 1, for x from -40 to 0.
Value expm1_of_negative(Pair x);

// For 16-bit results, tiny values are kept 2^40 too large until their last step, because the
// hardware's ex2 and rcp flush subnormals.
inline constexpr double kHalfLift = 40;
inline constexpr double kHalfDrop = 0x1p-40;

/// 2^(a b + kHalfLift)
inline Value lifted_exp2(Input a, Input b) { return ex2_approx(fma(a, b, kHalfLift)); }

}  // namespace ocblas::ptxgen::math
