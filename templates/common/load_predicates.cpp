#include "templates/common/load_predicates.hpp"

#include <algorithm>

#include "graph/extract.hpp"
#include "templates/common/lower.hpp"

namespace ocblas::templates {
namespace {

/// This is the condition under which a node's value is used. Without a term, it is always used.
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

/// Returns, for each node, whether it follows from the uniform scalars alone.
std::vector<bool> uniform_nodes(const Graph& graph, std::span<const NodeId> uniform_scalars) {
  std::vector<bool> is_uniform(graph.nodes().size());
  for (const NodeId id : uniform_scalars) is_uniform[id] = true;
  for (size_t id = 0; id < is_uniform.size(); ++id) {
    const Node& node = graph.nodes()[id];
    if (is_input(node.primitive) || is_reduction(node.primitive)) continue;
    is_uniform[id] =
        std::ranges::all_of(node.operands, [&](NodeId from) -> bool { return is_uniform[from]; });
  }
  return is_uniform;
}

/// Returns, for each node, whether a load predicate is computed from it.
std::vector<bool> nodes_of_predicates(const Graph& graph) {
  std::vector<NodeId> roots;
  for (const Port& port : graph.arrays()) {
    if (port.predicate) roots.push_back(*port.predicate);
  }
  return reachable(graph, roots);
}

}  // namespace

void add_load_predicates(Graph& graph, std::span<const NodeId> uniform_scalars) {
  if (uniform_scalars.empty()) return;
  const std::vector<bool> is_uniform = uniform_nodes(graph, uniform_scalars);
  std::map<NodeId, Need> needs;
  const auto note = [&](NodeId id, Need need) {
    if (is_uniform[id]) return;
    const auto [place, is_new] = needs.try_emplace(id, need);
    if (!is_new) place->second = any_of(place->second, need);
  };
  for (const Port& output : graph.outputs()) note(output.node, std::nullopt);
  for (auto id = static_cast<NodeId>(is_uniform.size()); id-- > 0;) {
    if (!needs.contains(id)) continue;
    const Need need = needs[id];
    // The node is copied, since the graph grows.
    const Node node = graph.nodes()[id];
    if (node.primitive != Primitive::select || !is_uniform[node.operands[2]]) {
      for (const NodeId from : node.operands) note(from, need);
      continue;
    }
    const auto only_if = [&](Term condition) { return need ? both(*need, condition) : condition; };
    const Term condition{&graph, node.operands[2]};
    note(node.operands[0], only_if(condition));
    note(node.operands[1], only_if(negated(condition)));
  }
  for (size_t input = 0; input < graph.arrays().size(); ++input) {
    if (const Need need = needs[graph.arrays()[input].node]) graph.set_predicate(input, need->node);
  }
}

Graph predicated_copy(Graph graph, size_t input, DType dtype) {
  const Term predicate{&graph, graph.arrays()[input].predicate.value()};
  const Term copied = select(predicate, graph.array("in", dtype), 0);
  Graph copy = extract(graph, std::array{Port{"out", copied.node}});
  std::vector<NodeId> uniform_scalars;
  for (const Port& port : copy.arrays()) uniform_scalars.push_back(port.node);
  uniform_scalars.pop_back();
  add_load_predicates(copy, uniform_scalars);
  return copy;
}

void emit_load_predicates(const Graph& graph, std::span<Array> inputs) {
  if (std::ranges::none_of(graph.arrays(),
                           [](const Port& port) { return port.predicate.has_value(); }))
    return;
  ptxgen::Builder& builder = inputs[0].start.builder();
  wait_for_inputs(builder);
  const std::vector<bool> is_needed = nodes_of_predicates(graph);
  const Lowering lowering(builder, graph, {});
  Lowering::Known known(is_needed.size());
  for (NodeId id = 0; id < known.size(); ++id) {
    const Node& node = graph.nodes()[id];
    if (!is_needed[id]) continue;
    if (node.primitive == Primitive::array)
      known[id] = load_elements(node.dtype, 1, inputs[node.index()].start)[0];
    lowering.add(id, known);
  }
  for (size_t input = 0; input < graph.arrays().size(); ++input) {
    if (const std::optional<NodeId> predicate = graph.arrays()[input].predicate)
      inputs[input].predicate = known[*predicate];
  }
}

}  // namespace ocblas::templates
