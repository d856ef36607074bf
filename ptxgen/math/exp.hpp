#pragma once

#include <numbers>
#include <optional>

#include "ptxgen/value.hpp"

namespace ocblas::ptxgen::math {

inline constexpr double kLog2E = std::numbers::log2e;

/// e^x as (1 + fraction) 2^exponent, so that a caller can delay the rounding and the underflow.
struct ExpParts {
  Value fraction;  ///< in [-0.3, 0.42]
  Value exponent;  ///< s32
};

/// e^(x + low), for |x| below a few thousand and `low` near the last place of x.
ExpParts exp_parts(Value x, std::optional<Value> low = std::nullopt);

}  // namespace ocblas::ptxgen::math
