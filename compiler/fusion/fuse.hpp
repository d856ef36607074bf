#pragma once

#include <vector>

#include "compiler/fusion/grouping.hpp"
#include "compiler/geometry.hpp"

/// This file cuts a graph into fused ops.
namespace ocblas::compiler {

/// This is one way to cut a graph into launches.
struct Partition {
  std::vector<templates::FusedOp> ops;
  std::vector<Temporary> temporaries;
};

/// Fuses a graph whose nodes have shapes. The ops must run in their order. Throws ExpressionError.
Partition fuse(const Graph& graph, std::span<const Binding> bindings,
               std::span<const Temporary> buffers, Reuse reuse,
               const templates::OpFactory& factory);

/// Fuses an elementwise program, which has no shapes yet. Each op computes the outputs of one shape
/// from the values that the call started with, and repeats what it needs of the others' work. It
/// reads another's output only by broadcasting it, so if larger shapes go first, none sees a
/// changed value.
Partition fuse_by_output_shape(const Graph& graph, std::span<const Binding> bindings,
                               const templates::OpFactory& factory);

}  // namespace ocblas::compiler
