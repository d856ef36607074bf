#include "templates/reduce/profile.hpp"

#include "templates/lower.hpp"
#include "templates/reduce/sweeps.hpp"
#include "templates/reduce/team.hpp"

namespace ocblas::templates::reduce {

Profile::Profile(const Graph& graph)
    : inputs(graph.arrays().size()), scalars(graph.scalars().size()), cost(cost_of(graph)) {
  uint64_t bit = 1;
  for (const auto* ports : {&graph.arrays(), &graph.outputs()}) {
    for (const Port& port : *ports) {
      if (port.per_row) per_row |= bit;
      bit *= 2;
    }
  }
  const Sweeps order(graph);
  sweeps = static_cast<int>(order.all.size());
  held_words = order.held_words;
  needs_positions = order.needs_positions;
  for (const Sweep& sweep : order.all) {
    int bytes = 0;
    for (const Reducer& reducer : sweep.reducers) bytes += reducer.state_bytes();
    record_bytes += reduce::record_bytes(bytes);
  }
}

}  // namespace ocblas::templates::reduce
