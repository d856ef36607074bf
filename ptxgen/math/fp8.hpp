#pragma once

#include "ptxgen/ir/matrix.hpp"
#include "ptxgen/ir/value.hpp"

/// This file converts to and from FP8, on every target.
namespace ocblas::ptxgen::math {

/// Returns a word's first or second pair of bytes as a pair of f16, exactly.
Value widen_fp8_pair(MmaType type, Value word, size_t pair);

/// Rounds two f32 to nearest, and gives them as a u16. Finite values saturate. An infinity stays in
/// e5m2, and is NaN in e4m3.
Value narrow_fp8_pair(MmaType type, Value low, Value high);

}  // namespace ocblas::ptxgen::math
