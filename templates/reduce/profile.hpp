#pragma once

#include "templates/common/vocabulary.hpp"

namespace ocblas::templates::reduce {

/// This is what a plan needs to know of a graph with reductions.
struct Profile {
  /// `its_cost` is cost_of(graph).
  Profile(const Graph& graph, int its_cost);

  bool is_per_row(size_t array) const { return (per_row >> array & 1) != 0; }

  size_t inputs;
  /// This has a bit for each input, and then for each output.
  uint64_t per_row = 0;
  int cost;
  int passes;
  int held_words;
  /// One row's states take at most this many bytes over all passes.
  int partial_bytes = 0;
  bool needs_positions;
};

}  // namespace ocblas::templates::reduce
