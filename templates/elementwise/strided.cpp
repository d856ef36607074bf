// This file emits the kernel for arrays with any strides. Vectors are counted in the order of the
// leading output's memory, and neighbouring threads take neighbouring vectors. The first stride is
// that from one vector to the next.

#include "templates/common/elements.hpp"
#include "templates/common/indexing.hpp"
#include "templates/elementwise/indexed.hpp"
#include "templates/elementwise/kernels.hpp"
#include "templates/elementwise/operands.hpp"

namespace ocblas::templates::elementwise {

using ptxgen::Value;

void emit_strided(ptxgen::Builder& builder, const Graph& graph, const Spec& spec) {
  const ptxgen::Type index = index_type(spec.index_bits);
  const Graph evaluated = with_places_of_scatters(graph);
  const Operands operands(builder, graph, spec, evaluated);
  const Value vectors = operands.count;

  const Value first = convert(index, builder.block_index()) * spec.vectors_per_block() +
                      convert(index, builder.thread_index());

  wait_for_inputs(builder);
  builder.if_(first < vectors, [&] {
    std::vector<Values> places;
    std::vector<Values> loaded(operands.inputs.size());
    for (int i = 0; i < spec.vectors_per_thread; ++i) {
      // A thread whose later vector is past the end repeats its first, which spares a branch.
      const Value wanted = first + i * spec.block_threads;
      places.push_back(indices_of(i == 0 ? first : select(wanted < vectors, wanted, first),
                                  operands.axes, spec.rank));
      for (size_t k = 0; k < loaded.size(); ++k) {
        const Array& input = operands.inputs[k];
        append(loaded[k], input.load(input.at(places.back()), spec.vector_length));
      }
    }
    const std::vector<Values> results =
        is_better_by_vectors(graph, spec)
            ? compute_by_vectors(builder, evaluated, spec, operands, loaded)
            : operands.compute(loaded, spec.vectors_per_thread * spec.vector_length);
    const Values* scattered_to = results.data() + operands.outputs.size();
    for (size_t k = 0; k < operands.outputs.size(); ++k) {
      const Array& output = operands.outputs[k];
      const bool scatters = graph.nodes()[graph.outputs()[k].node].primitive == Primitive::scatter;
      for (size_t i = 0; i < places.size(); ++i) {
        const auto own = [&](const Values& all) { return slice_of(all, i, spec.vector_length); };
        const Value address = output.at(places[i]);
        scatters ? scatter_vector(output, address, own(results[k]), own(scattered_to[0]),
                                  own(scattered_to[1]))
                 : output.store(address, own(results[k]));
      }
      if (scatters) scattered_to += 2;
    }
  });
}

}  // namespace ocblas::templates::elementwise
