#pragma once

#include <array>

#include "ptxgen/ir/value.hpp"

/// This file converts between f32 and u32 words that hold f16 or bf16 values, on every target.
namespace ocblas::ptxgen::math {

/// Returns the word's low and high values, exactly.
std::array<Value, 2> widen_pair(Type half, Value word);

/// Rounds both to nearest.
Value narrow_pair(Type half, Value low, Value high);

}  // namespace ocblas::ptxgen::math
