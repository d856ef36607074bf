#pragma once

#include "templates/elementwise/operands.hpp"

/// This file has what the strided kernel does for gathers, scatters and random numbers.
namespace ocblas::templates::elementwise {

/// Returns the graph with two more outputs for each scatter, which are its offset and its
/// condition.
Graph with_places_of_scatters(Graph graph);

/// Returns true if the graph gains from compute_by_vectors, and its code would not be too long.
bool is_better_by_vectors(const Graph& graph, const Spec& spec);

/// Does what Operands::compute does, but only once for a vector wherever its elements agree. So a
/// gather of rows checks one index and moves one vector.
std::vector<Values> compute_by_vectors(ptxgen::Builder& builder, const Graph& graph,
                                       const Spec& spec, const Operands& operands,
                                       std::span<const Values> loaded);

/// Stores each value at its offset past its place in the vector at `address`, if it is valid.
void scatter_vector(Array output, ptxgen::Value address, const Values& values,
                    const Values& offsets, const Values& are_valid);

}  // namespace ocblas::templates::elementwise
