#pragma once

#include "graph/graph.hpp"

namespace ocblas::templates {

// Every kernel is written in terms of graphs, types and views, so their names go unqualified here.
using namespace graph;
// This hides the public API's Graph, which is a CUDA graph.
using graph::Graph;

}  // namespace ocblas::templates
