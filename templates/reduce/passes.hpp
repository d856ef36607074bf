#pragma once

#include <vector>

#include "templates/reduce/reducer.hpp"

namespace ocblas::templates::reduce {

/// A pass goes once over a row's elements, and then computes what follows for the row. Its nodes
/// are in the graph's order.
struct Pass {
  /// These are all the nodes that the pass needs, whether or not an earlier pass computed them.
  std::vector<NodeId> element_nodes;
  std::vector<Reducer> reducers;
  /// These are its reductions, and what can be computed once they are known.
  std::vector<NodeId> row_nodes;
};

/// This orders a graph's work into passes. Outputs that are not per row are stored in the last
/// pass, so that no pass reads what another has changed.
struct Passes {
  explicit Passes(const Graph& graph);

  /// These per-row nodes need no reduction.
  std::vector<NodeId> first_row_nodes;
  std::vector<Pass> all;
  bool needs_positions = false;
  /// An element holds at most this many registers from one pass to the next.
  int held_words = 0;
};

}  // namespace ocblas::templates::reduce
