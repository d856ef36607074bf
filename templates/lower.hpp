#pragma once

#include <span>

#include "ptxgen/builder.hpp"
#include "templates/graph.hpp"

namespace ocblas::templates {

/// Emits the graph for one element and gives the values to store. `arrays` and `scalars` hold the
/// carried values of the graph's ports, in its order.
std::vector<ptxgen::Value> lower(ptxgen::Builder& builder, const Graph& graph,
                                 std::span<const ptxgen::Value> arrays,
                                 std::span<const ptxgen::Value> scalars);

/// What one element costs the GPU and its compiler, in instructions, roughly.
int cost_of(const Graph& graph);

}  // namespace ocblas::templates
