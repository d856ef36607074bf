#include "templates/attention/formula.hpp"

#include <cmath>

namespace ocblas::templates::attention {

bool is_masked(const Graph& graph, NodeId scores) {
  const std::vector<Node>& nodes = graph.nodes();
  const Node& node = nodes[scores];
  if (node.primitive != Primitive::select) return false;
  const Node& filler = nodes[node.operands[1]];
  if (filler.primitive != Primitive::constant || filler.number().real() != -HUGE_VAL) return false;
  const std::vector<bool> is_reached = reachable_pointwise(graph, {&node.operands[2], 1});
  for (NodeId id = 0; id < scores; ++id) {
    if (is_reached[id] && nodes[id].primitive == Primitive::dot) return false;
  }
  return true;
}

Parts::Parts(const Graph& graph) {
  const std::vector<Node>& nodes = graph.nodes();
  const Node& anchor =
      *std::ranges::find_if(nodes, [](const Node& node) { return !is_pointwise(node.primitive); });
  for (size_t i = 0; i < factors.size(); ++i) {
    const Node* factor = &nodes[anchor.operands[i]];
    factors[i] = factor->primitive == Primitive::load
                     ? FactorSource{nodes[factor->operands[0]].index(), factor->operands[1]}
                     : FactorSource{factor->index()};
  }
  score = anchor.operands[3];
  if (nodes[score].primitive == Primitive::after) {
    report = nodes[score].operands[1];
    score = nodes[score].operands[0];
  }
  if (is_masked(graph, score)) {
    visible = nodes[score].operands[2];
    score = nodes[score].operands[0];
  }
  const Node* inner = &nodes[score];
  while (inner->primitive == Primitive::mul || inner->primitive == Primitive::div)
    inner = &nodes[inner->operands[0]];
  is_scaled_product = inner->primitive == Primitive::dot;
  const auto first = static_cast<NodeId>(&anchor - nodes.data());
  first_epilogue_array = static_cast<size_t>(
      std::ranges::count_if(graph.arrays(), [&](const Port& port) { return port.node < first; }));
}

Formula::Formula(Graph its_graph, const Spec& its_spec)
    : Parts(its_graph), graph(std::move(its_graph)), spec(its_spec) {
  for (NodeId id = 0; is_pointwise(node(id).primitive); ++id) {
    dependences_.push_back(dependence_of(node(id)));
    bits_.push_back(bits_of_value(id));
    if (spec.core != Core::fma && node(id).primitive == Primitive::tanh &&
        node(id).dtype == DType::f32)
      graph.allow_approximation(id);
  }
  if (spec.core != Core::fma) take_scales();
}

bool Formula::is_position(NodeId id) const {
  return node(id).primitive == Primitive::array && graph.port_of(node(id)).storage.addressed;
}

unsigned Formula::dependence_of(const Node& node) const {
  if (node.primitive == Primitive::dot) return kRow | kKey | kProduct;
  unsigned all = node.primitive == Primitive::load ? kMemory : 0;
  if (node.primitive == Primitive::array) {
    all = (spec.by_row >> node.index() & 1) * kRow | (spec.by_key >> node.index() & 1) * kKey;
    if (!graph.port_of(node).storage.addressed) all |= kMemory;
  }
  for (const NodeId operand : node.operands) all |= dependences_[operand];
  return all;
}

int Formula::bits_of_value(NodeId id) const {
  constexpr int kLong = 64;
  const Node& own = node(id);
  if (own.dtype != DType::i64) return kLong;
  switch (own.primitive) {
    case Primitive::array:
      return is_position(id) && spec.has_short_positions ? Spec::kPositionBits : kLong;
    case Primitive::constant:
      return std::abs(static_cast<double>(own.number().whole())) < 1 << Spec::kPositionBits
                 ? Spec::kPositionBits
                 : kLong;
    case Primitive::neg:
    case Primitive::abs: return bits_[own.operands[0]];
    case Primitive::add:
    case Primitive::sub: return std::max(bits_[own.operands[0]], bits_[own.operands[1]]) + 1;
    default: return kLong;
  }
}

void Formula::take_scales() {
  const auto is_uniform = [&](NodeId id) { return !depends(id, kRow | kKey); };
  for (;;) {
    const Node& own = node(score);
    const bool divides = own.primitive == Primitive::div;
    if (!divides && own.primitive != Primitive::mul) return;
    const size_t side = divides || is_uniform(own.operands[1]) ? 1 : 0;
    if (!is_uniform(own.operands[side])) return;
    scales.push_back({own.operands[side], divides});
    score = own.operands[1 - side];
  }
}

}  // namespace ocblas::templates::attention
