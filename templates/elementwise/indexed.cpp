#include "templates/elementwise/indexed.hpp"

#include <algorithm>

#include "ptxgen/math/philox.hpp"
#include "templates/common/lower.hpp"
#include "templates/tuning/h100.hpp"

namespace ocblas::templates::elementwise {
namespace {

using ptxgen::Value;

/// This evaluates a graph for the elements of one vector.
class VectorValues {
 public:
  VectorValues(const Graph& graph, const Lowering& lowering, size_t length)
      : graph_(graph),
        lowering_(lowering),
        elements_(length, Lowering::Known(graph.nodes().size())) {}

  Values of(NodeId id) const {
    Values values;
    for (const Lowering::Known& known : elements_) values.push_back(known[id].value());
    return values;
  }

  void set(NodeId id, const Values& values) {
    for (size_t i = 0; i < values.size(); ++i) elements_[i][id] = values[i];
  }

  /// The node is not an array.
  void compute(NodeId id, std::span<const Array> inputs) {
    const Node& node = graph_.nodes()[id];
    const auto is_uniform = [&](NodeId operand) { return is_one_value(of(operand)); };
    if (std::ranges::all_of(node.operands, is_uniform)) {
      lowering_.add(id, elements_[0]);
      return set(id, Values(elements_.size(), elements_[0][id].value()));
    }
    if (node.primitive == Primitive::load && is_uniform(node.operands[1]))
      return set(id, loaded_whole(node, inputs[graph_.nodes()[node.operands[0]].index()]));
    if (node.primitive == Primitive::philox && is_uniform(node.operands[0]))
      return set(id, random_words(node, inputs));
    for (Lowering::Known& known : elements_) lowering_.add(id, known);
  }

 private:
  Values loaded_whole(const Node& node, const Array& addresses) const {
    // The offset may move a vector off its alignment, which only a forward load can check.
    const bool is_backward = addresses.layout == VectorLayout::backward;
    const Values places = of(node.operands[0]);
    const Value lowest = address_past(is_backward ? places.back() : places.front(),
                                      of(node.operands[1])[0], node.dtype);
    const bool may_be_misaligned = known_multiple(graph_, node.operands[1]) < std::ssize(places);
    const Array memory{node.dtype, VectorLayout::forward, lowest, {}, {}, may_be_misaligned};
    Values values = memory.load(lowest, static_cast<int>(places.size()));
    if (is_backward) std::ranges::reverse(values);
    return values;
  }

  /// Indices mostly count up from a multiple of four, and then each block serves four as it is.
  Values random_words(const Node& node, std::span<const Array> inputs) const {
    const Value seed = of(node.operands[0])[0];
    const Values indices = of(node.operands[1]);
    if (indices.size() % 4 != 0) return words_of_any(seed, indices);
    const Node& source = graph_.nodes()[node.operands[1]];
    const Array* array = source.primitive == Primitive::array ? &inputs[source.index()] : nullptr;
    const bool counts_up = array != nullptr && array->gives_addresses &&
                           array->layout == VectorLayout::forward && bytes_of(array->dtype) == 1;
    Value is_other = (indices[0] & 3) != 0;
    Values words;
    for (int i = 0; const Value& index : indices) {
      if (i > 0 && !counts_up) is_other = is_other | (index != indices[0] + i);
      if (i++ % 4 != 0) continue;
      for (const Value& word : ptxgen::math::philox_block(seed, index))
        words.push_back(bitcast(ptxgen::Type::s32, word));
    }
    return seed.builder().replace_if(is_other, words, [&] { return words_of_any(seed, indices); });
  }

  /// Neighbours may still share a counter, so a block is made anew only if need be.
  static Values words_of_any(Value seed, const Values& indices) {
    namespace math = ptxgen::math;
    Values block;
    Values words;
    for (size_t i = 0; i < indices.size(); ++i) {
      const auto fresh = [&] { return math::philox_block(seed, indices[i]); };
      block = i == 0 ? fresh()
                     : seed.builder().replace_if(
                           math::philox_counter(indices[i]) != math::philox_counter(indices[i - 1]),
                           block, fresh);
      words.push_back(math::philox_word(block, indices[i]));
    }
    return words;
  }

  const Graph& graph_;
  const Lowering& lowering_;
  std::vector<Lowering::Known> elements_;
};

}  // namespace

Graph with_places_of_scatters(Graph graph) {
  for (const NodeId id : nodes_of(graph.outputs())) {
    const Node& node = graph.nodes()[id];
    if (node.primitive != Primitive::scatter) continue;
    graph.store("offset", {&graph, node.operands[1]});
    graph.store("is_valid", {&graph, node.operands[2]});
  }
  return graph;
}

bool is_better_by_vectors(const Graph& graph, const Spec& spec) {
  return is_indexed(graph) && cost_of(graph) * spec.vector_length * spec.vectors_per_thread <=
                                  h100::elementwise::kIndexedBudget;
}

// A node is done for all vectors before the next, so that their loads are in flight together.
std::vector<Values> compute_by_vectors(ptxgen::Builder& builder, const Graph& graph,
                                       const Spec& spec, const Operands& operands,
                                       std::span<const Values> loaded) {
  const Lowering lowering(builder, graph, operands.scalars);
  std::vector<VectorValues> vectors(spec.vectors_per_thread, {graph, lowering, spec.vector_length});
  for (NodeId id = 0; id < graph.nodes().size(); ++id) {
    const Node& node = graph.nodes()[id];
    for (size_t i = 0; i < vectors.size(); ++i) {
      node.primitive == Primitive::array
          ? vectors[i].set(id, slice_of(loaded[node.index()], i, spec.vector_length))
          : vectors[i].compute(id, operands.inputs);
    }
  }
  std::vector<Values> results(graph.outputs().size());
  for (size_t k = 0; k < results.size(); ++k) {
    for (const VectorValues& vector : vectors)
      append(results[k], vector.of(graph.outputs()[k].node));
  }
  return results;
}

void scatter_vector(Array output, Value address, const Values& values, const Values& offsets,
                    const Values& are_valid) {
  ptxgen::Builder& builder = address.builder();
  if (output.layout == VectorLayout::forward && is_one_value(offsets) && is_one_value(are_valid)) {
    output.may_be_misaligned = true;
    return builder.if_(are_valid[0], [&] {
      output.store(address_past(address, offsets[0], output.dtype), values);
    });
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const Value own = output.element_of(address, static_cast<int>(i));
    builder.if_(are_valid[i], [&] {
      store_elements(output.dtype, {&values[i], 1}, address_past(own, offsets[i], output.dtype));
    });
  }
}

}  // namespace ocblas::templates::elementwise
