#pragma once

#include "ptxgen/ir/builder.hpp"
#include "templates/elementwise/spec.hpp"
#include "templates/graph.hpp"

/// The ways of going over the arrays. Each declares its own parameters, and then those of Operands.
/// A thread does all its loads before its first store, so an output may be one of the inputs.
namespace ocblas::templates::elementwise {

/// Takes the number of elements.
void walk_contiguous(ptxgen::Builder& builder, const Graph& graph, const Spec& spec);

/// Takes the number of runs, and the Axes that they are counted along.
void walk_strided(ptxgen::Builder& builder, const Graph& graph, const Spec& spec);

/// Takes the sizes of the first two axes, log2 of a tile's side along the first, and the Axes that
/// tiles are counted along.
void walk_tiled(ptxgen::Builder& builder, const Graph& graph, const Spec& spec);

}  // namespace ocblas::templates::elementwise
