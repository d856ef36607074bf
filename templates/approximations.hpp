#pragma once

#include "templates/graph.hpp"

namespace ocblas::templates {

/// Marks the nodes that may take a cheaper form: those that are rounded to 16 bits with nothing but
/// choices and one multiplication on the way, or as in a softmax. Anything else could magnify their
/// error, as in `exp(x) - 1`. Do it before `extract`, so that a node has one value in every part.
void allow_approximations(Graph& graph);

}  // namespace ocblas::templates
