#pragma once

#include "ptxgen/ir/value.hpp"

/// This file has the conversions that the instruction set lacks.
namespace ocblas::ptxgen::math {

/// Converts an f64, s32 or s64 to an f32 whose last bit is set if anything was lost. Rounding that
/// to 16 bits gives what rounding x itself would.
Value to_f32_rounded_to_odd(Value x);

/// Converts a float to an s32 or s64. It truncates and saturates, and NaN gives 0.
Value to_integer(Type type, Value x);

}  // namespace ocblas::ptxgen::math
