#pragma once

#include <vector>

#include "ptxgen/ir/value.hpp"

/// This is Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011). The seed is its key, and four
/// neighbouring indices share a counter. Seeds and indices are s64.
namespace ocblas::ptxgen::math {

Value philox_counter(Value index);
/// Returns the four u32 of the index's counter.
std::vector<Value> philox_block(Value seed, Value index);
/// Returns the index's own word of its block, as an s32.
Value philox_word(const std::vector<Value>& block, Value index);

}  // namespace ocblas::ptxgen::math
