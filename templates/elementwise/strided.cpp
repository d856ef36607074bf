// This file emits the kernel for arrays with any strides. Vectors are counted in the order of the
// leading output's memory, and neighbouring threads take neighbouring vectors. The first stride is
// that from one vector to the next.

#include "templates/common/elements.hpp"
#include "templates/common/indexing.hpp"
#include "templates/elementwise/kernels.hpp"
#include "templates/elementwise/operands.hpp"

namespace ocblas::templates::elementwise {

using ptxgen::Value;

void emit_strided(ptxgen::Builder& builder, const Graph& graph, const Spec& spec) {
  const ptxgen::Type index = index_type(spec.index_bits);
  const Operands operands(builder, graph, spec);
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
        operands.compute(loaded, spec.vectors_per_thread * spec.vector_length);
    for (size_t k = 0; k < results.size(); ++k) {
      const Array& output = operands.outputs[k];
      for (size_t i = 0; i < places.size(); ++i)
        output.store(output.at(places[i]), slice_of(results[k], i, spec.vector_length));
    }
  });
}

}  // namespace ocblas::templates::elementwise
