#pragma once

#include <span>
#include <string>

#include "ptxgen/ir/type.hpp"

/// These ask what only a compiler can tell of a user's CUDA C++. Both throw DeviceError.
namespace ocblas::driver {

void check_compiles(const std::string& cuda_source);

/// Returns the narrowest of pred, s32, s64, f32 and f64 that holds what the call returns. An error
/// in the call itself is said to be at `line` of "expression".
ptxgen::Type result_type(const std::string& cuda_source, const std::string& function,
                         std::span<const ptxgen::Type> arguments, int line);

}  // namespace ocblas::driver
