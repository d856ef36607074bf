#include "templates/reduce/profile.hpp"

#include "templates/reduce/passes.hpp"
#include "templates/reduce/thread_group.hpp"

namespace ocblas::templates::reduce {

Profile::Profile(const Graph& graph, int its_cost) : inputs(graph.arrays().size()), cost(its_cost) {
  uint64_t bit = 1;
  for (const auto* ports : {&graph.arrays(), &graph.outputs()}) {
    for (const Port& port : *ports) {
      if (port.per_row) per_row |= bit;
      bit *= 2;
    }
  }
  const Passes order(graph);
  passes = static_cast<int>(order.all.size());
  held_words = order.held_words;
  needs_positions = order.needs_positions;
  for (const Pass& pass : order.all) {
    int bytes = 0;
    for (const Reducer& reducer : pass.reducers) bytes += reducer.state_bytes();
    partial_bytes += reduce::partial_bytes(bytes);
  }
}

}  // namespace ocblas::templates::reduce
