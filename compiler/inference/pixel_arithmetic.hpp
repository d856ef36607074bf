#pragma once

#include "compiler/inference/conditions.hpp"
#include "compiler/inference/typed.hpp"
#include "graph/operations.hpp"

namespace ocblas::compiler {

/// Returns the f32 form of `result`, which is the operation applied to `x`, if it has one. Most
/// GPUs are slow at f64, so `+ - * /` of bools, 8-bit integers and scalars of moderate size are
/// computed in f32 as well, for results that go to 32 bits or fewer.
std::optional<InF32> pixel_arithmetic(const Operation& operation, std::span<const Typed> x,
                                      const Typed& result, Conditions& conditions);

}  // namespace ocblas::compiler
