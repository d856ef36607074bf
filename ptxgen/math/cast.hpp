#pragma once

#include "ptxgen/ir/value.hpp"

/// Conversions that the instruction set lacks.
namespace ocblas::ptxgen::math {

/// An f64, s32 or s64 as an f32 whose last bit is set if anything was lost. Rounding that to 16
/// bits gives what rounding x itself would.
Value to_f32_rounded_to_odd(Value x);

/// A float as an s32 or s64. It truncates and saturates, and NaN gives 0.
Value to_integer(Type type, Value x);

}  // namespace ocblas::ptxgen::math
