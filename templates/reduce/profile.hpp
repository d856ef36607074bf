#pragma once

#include "templates/common/vocabulary.hpp"

namespace ocblas::templates::reduce {

/// What a plan needs to know of a graph.
struct Profile {
  /// `its_cost` is cost_of(graph).
  Profile(const Graph& graph, int its_cost);

  bool is_per_row(size_t array) const { return (per_row >> array & 1) != 0; }

  size_t inputs;
  uint64_t per_row = 0;  ///< a bit for each input, and then for each output
  int cost;
  int passes;
  int held_words;
  int partial_bytes = 0;  ///< of one row's states in all sweeps, at the most
  bool needs_positions;
};

}  // namespace ocblas::templates::reduce
