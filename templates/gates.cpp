#include "templates/gates.hpp"

#include <algorithm>

#include "templates/lower.hpp"
#include "templates/passes.hpp"

namespace ocblas::templates {
namespace {

/// When a node's value is used: always, if there is no term.
using Need = std::optional<Term>;

Term negated(Term condition) { return apply(Primitive::logical_not, {condition}); }

bool is_negation_of(Term a, Term b) {
  const Node& node = a.graph->nodes()[a.node];
  return node.primitive == Primitive::logical_not && node.operands[0] == b.node;
}

Need any_of(Need a, Need b) {
  if (!a || !b || is_negation_of(*a, *b) || is_negation_of(*b, *a)) return std::nullopt;
  return a->node == b->node ? a : either(*a, *b);
}

/// By node: whether it follows from the deciders alone.
std::vector<bool> decided_nodes(const Graph& graph, std::span<const NodeId> deciders) {
  std::vector<bool> is_decided(graph.nodes().size());
  for (const NodeId id : deciders) is_decided[id] = true;
  for (size_t id = 0; id < is_decided.size(); ++id) {
    const Node& node = graph.nodes()[id];
    if (node.primitive <= Primitive::scalar || is_reduction(node.primitive)) continue;
    is_decided[id] =
        std::ranges::all_of(node.operands, [&](NodeId from) -> bool { return is_decided[from]; });
  }
  return is_decided;
}

/// By node: whether a gate is computed from it.
std::vector<bool> nodes_of_gates(const Graph& graph) {
  std::vector<bool> is_part(graph.nodes().size());
  for (const Port& port : graph.arrays()) {
    if (port.gate) is_part[*port.gate] = true;
  }
  for (size_t id = is_part.size(); id-- > 0;) {
    for (const NodeId from : graph.nodes()[id].operands)
      is_part[from] = is_part[from] || is_part[id];
  }
  return is_part;
}

}  // namespace

void add_gates(Graph& graph, std::span<const NodeId> deciders) {
  if (deciders.empty()) return;
  const std::vector<bool> is_decided = decided_nodes(graph, deciders);
  std::map<NodeId, Need> needs;
  const auto note = [&](NodeId id, Need need) {
    if (is_decided[id]) return;
    const auto [place, is_new] = needs.try_emplace(id, need);
    if (!is_new) place->second = any_of(place->second, need);
  };
  for (const Port& output : graph.outputs()) note(output.node, std::nullopt);
  for (auto id = static_cast<NodeId>(is_decided.size()); id-- > 0;) {
    if (!needs.contains(id)) continue;
    const Need need = needs[id];
    const Node node = graph.nodes()[id];  // a copy, since the graph grows
    if (node.primitive != Primitive::select || !is_decided[node.operands[2]]) {
      for (const NodeId from : node.operands) note(from, need);
      continue;
    }
    const auto only_if = [&](Term condition) { return need ? both(*need, condition) : condition; };
    const Term condition{&graph, node.operands[2]};
    note(node.operands[0], only_if(condition));
    note(node.operands[1], only_if(negated(condition)));
  }
  for (size_t input = 0; input < graph.arrays().size(); ++input) {
    if (const Need need = needs[graph.arrays()[input].node]) graph.set_gate(input, need->node);
  }
}

Graph gated_copy(Graph graph, size_t input, DType dtype) {
  const Term gate{&graph, graph.arrays()[input].gate.value()};
  const Term copied = select(gate, graph.array("in", dtype), 0);
  Graph copy = extract(graph, std::array{Port{"out", copied.node}});
  std::vector<NodeId> deciders;
  for (const Port& port : copy.arrays()) deciders.push_back(port.node);
  deciders.pop_back();
  add_gates(copy, deciders);
  return copy;
}

void apply_gates(const Graph& graph, std::span<Array> inputs) {
  if (std::ranges::none_of(graph.arrays(), [](const Port& port) { return port.gate.has_value(); }))
    return;
  ptxgen::Builder& builder = inputs[0].start.builder();
  wait_for_inputs(builder);
  const std::vector<bool> is_part = nodes_of_gates(graph);
  const Lowering lowering(builder, graph, {});
  Lowering::Known known(is_part.size());
  for (NodeId id = 0; id < known.size(); ++id) {
    const Node& node = graph.nodes()[id];
    if (!is_part[id]) continue;
    if (node.primitive == Primitive::array)
      known[id] = load_elements(node.dtype, 1, inputs[node.position].start)[0];
    lowering.add(id, known);
  }
  for (size_t input = 0; input < graph.arrays().size(); ++input) {
    if (const std::optional<NodeId> gate = graph.arrays()[input].gate)
      inputs[input].gate = known[*gate];
  }
}

}  // namespace ocblas::templates
