#include "templates/prologue/step_values.hpp"

// Each warp computes one tile of the weights, and its lanes store their units.
namespace ocblas::templates::prologue {

using ptxgen::Type;
using ptxgen::Value;

void emit_store(ptxgen::Builder& builder, const Graph& graph, const Spec& spec) {
  const Declared parameters(builder, graph, spec);
  const std::vector<NodeId> roots = nodes_of(graph.outputs());
  const Value warp = builder.block_index() * h100::prologue::kWarps + (builder.thread_index() >> 5);
  const FastDivisor::Division tile = parameters.steps.divide(warp);
  const Value wanted = tile.quotient << spec.column_bits;
  const Value first_column = min(wanted, parameters.columns - (1 << spec.column_bits));
  const Weights weights(graph, spec, parameters, roots, first_column);
  wait_for_inputs(builder);
  builder.if_(wanted < parameters.columns, [&] {
    const Values addresses = weights.addresses_at(tile.remainder);
    StepValues values(weights, addresses, weights.fetch(addresses));
    const Type index = index_type(spec.index_bits);
    const Value k = convert(index, (tile.remainder << spec.k_bits) + weights.lane_k());
    for (size_t output = 0; output < roots.size(); ++output) {
      const Array& array = parameters.arrays[graph.arrays().size() + output];
      for (unsigned unit = 0; unit < 1U << spec.register_bits(); unit += 1 << kUnitBits) {
        const Value column =
            convert(index, first_column + weights.lane_column() + spec.column_of(unit));
        Values words;
        for (unsigned element = unit; words.size() < 4; element += 2)
          words.push_back(values.pair(roots[output], element));
        builder.store(array.at_offset(column * array.strides[1] + k), words,
                      static_cast<int32_t>(2 * spec.k_of(unit)));
      }
    }
    values.report();
  });
}

}  // namespace ocblas::templates::prologue
