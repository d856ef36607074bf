#pragma once

#include "graph/graph.hpp"

namespace ocblas::graph {

/// Marks the nodes that may take a cheaper form: those that are rounded to 16 bits with nothing but
/// selects and one multiplication on the way, or as in a softmax. Anything else could magnify their
/// error, as in `exp(x) - 1`. Call it before `extract`, so that a node has one value in every
/// subgraph.
void allow_approximations(Graph& graph);

}  // namespace ocblas::graph
