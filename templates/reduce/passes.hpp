#pragma once

#include <vector>

#include "templates/reduce/reducer.hpp"

namespace ocblas::templates::reduce {

/// One time over a row's elements, and what then follows for the row. Nodes are in the graph's
/// order.
struct Pass {
  std::vector<NodeId> element_nodes;  ///< all that it needs, whether or not an earlier one had them
  std::vector<Reducer> reducers;
  std::vector<NodeId>
      row_nodes;  ///< its reductions, and what can be worked out once they are known
};

/// The order of a graph's work. Outputs that are not per row are stored in the last sweep, so that
/// no sweep reads what another has changed.
struct Passes {
  explicit Passes(const Graph& graph);

  std::vector<NodeId> first_row_nodes;  ///< those that need no reduction
  std::vector<Pass> all;
  bool needs_positions = false;
  int held_words = 0;  ///< the most registers that an element takes from one sweep to the next
};

}  // namespace ocblas::templates::reduce
