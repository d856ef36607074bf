#pragma once

#include "graph/graph.hpp"

namespace ocblas::graph {

/// Marks the nodes that may take a cheaper form: those that are rounded to 16 bits with nothing but
/// choices and one multiplication on the way, or as in a softmax. Anything else could magnify their
/// error, as in `exp(x) - 1`. Do it before `extract`, so that a node has one value in every part.
void allow_approximations(Graph& graph);

}  // namespace ocblas::graph
