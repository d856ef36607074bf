#pragma once

#include "templates/graph.hpp"

namespace ocblas::templates::reduce {

/// What a plan needs to know of a graph.
struct Profile {
  explicit Profile(const Graph& graph);

  bool is_per_row(size_t array) const { return (per_row >> array & 1) != 0; }

  size_t inputs;
  size_t scalars;
  uint64_t per_row = 0;  ///< a bit for each input, and then for each output
  int cost;              ///< cost_of(graph)
  int sweeps;
  int held_words;
  int record_bytes = 0;  ///< of one row's states in all sweeps, at the most
  bool needs_positions;
};

}  // namespace ocblas::templates::reduce
