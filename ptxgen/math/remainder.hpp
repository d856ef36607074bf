#pragma once

#include "ptxgen/ir/value.hpp"

namespace ocblas::ptxgen::math {

/// Computes C's fmod of f32 or f64 values. It is exact.
Value fmod(Value a, Value b);

}  // namespace ocblas::ptxgen::math
