#pragma once

#include "templates/gemm/spec.hpp"
#include "templates/graph.hpp"

namespace ocblas::templates::gemm {

/// A block for each item, whose threads copy panels some steps ahead of multiplying them. It takes
/// the parameters of Work and then those of Arrays.
void walk_staged(ptxgen::Builder& builder, const Graph& graph, const Spec& spec);

/// Blocks that stay, and take item after item. It takes a tensor map for each factor and each
/// mapped output; Work; the numbers of items and of clusters; for each map, its third index's step
/// along each axis of the batch; and Arrays.
void walk_warpgroups(ptxgen::Builder& builder, const Graph& graph, const Spec& spec);

}  // namespace ocblas::templates::gemm
