#pragma once

#include "compiler/inference/conditions.hpp"
#include "compiler/inference/typed.hpp"
#include "graph/operations.hpp"

namespace ocblas::compiler {

/// Most GPUs are slow at f64, so `+ - * /` of bools, 8-bit integers and scalars of moderate size
/// are worked in f32 as well, for results that go to 32 bits or fewer. Gives that form of `result`,
/// which is the operation of `x`, if it has one.
std::optional<InF32> pixel_arithmetic(const Operation& operation, std::span<const Typed> x,
                                      const Typed& result, Conditions& conditions);

}  // namespace ocblas::compiler
