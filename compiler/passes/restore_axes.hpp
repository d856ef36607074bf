#pragma once

#include "compiler/inference/typing.hpp"

namespace ocblas::compiler {

/// A launch has one set of axes, so a value that loses one to `keepdims=False` goes through memory.
/// Where it can, this instead puts the axis back in all that follows and in the output, which can
/// then share the reduction's launch.
void restore_dropped_axes(Graph& graph, std::span<const Binding> bindings);

}  // namespace ocblas::compiler
