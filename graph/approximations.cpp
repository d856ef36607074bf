#include "graph/approximations.hpp"

#include <algorithm>

namespace ocblas::graph {
namespace {

bool is_widened_half(const Graph& graph, const Node& node) {
  return node.primitive == Primitive::cast && kNarrowFloatTypes.has(graph.operand_dtype(node));
}

/// The sum's own error is far above that of the cheap quotient.
bool divides_by_sum(const Graph& graph, const Node& node) {
  return node.primitive == Primitive::div &&
         graph.nodes()[node.operands[1]].primitive == Primitive::sum;
}

AxisSet reduced_axes(const Node& node) {
  const auto* domain = std::get_if<Domain>(&node.payload);
  return domain == nullptr ? 0 : domain->axes;
}

/// Returns x - max(x), if the node is the log of the sum of its exp. That sum has an exact 1 in it,
/// so the log keeps its digits near 0.
std::optional<NodeId> shifted_under_log(const Graph& graph, NodeId id) {
  AxisSet axes = 0;
  const bool leaves_one_out = graph.nodes()[id].primitive == Primitive::log1p;
  for (const Primitive step :
       leaves_one_out ? std::array{Primitive::log1p, Primitive::sum_less_one, Primitive::exp}
                      : std::array{Primitive::log, Primitive::sum, Primitive::exp}) {
    if (graph.nodes()[id].primitive != step) return std::nullopt;
    axes |= reduced_axes(graph.nodes()[id]);
    id = graph.nodes()[id].operands[0];
  }
  const Node& shifted = graph.nodes()[id];
  if (shifted.primitive != Primitive::sub) return std::nullopt;
  const Node& shift = graph.nodes()[shifted.operands[1]];
  const bool is_peak = shift.primitive == Primitive::largest && reduced_axes(shift) == axes &&
                       shift.operands[0] == shifted.operands[0];
  return is_peak ? std::optional(id) : std::nullopt;
}

/// Returns true if the node does not magnify its operands' relative error, and so adds nothing to
/// their distance from a rounding.
bool passes_error_on(const Graph& graph, NodeId id) {
  const Node& node = graph.nodes()[id];
  switch (node.primitive) {
    case Primitive::select: return true;
    case Primitive::sum:
    case Primitive::sum_less_one:
      return graph.nodes()[node.operands[0]].primitive == Primitive::exp;
    case Primitive::log:
    case Primitive::log1p: return shifted_under_log(graph, id).has_value();
    case Primitive::sub: return shifted_under_log(graph, node.operands[1]) == node.operands[0];
    default: return divides_by_sum(graph, node);
  }
}

/// Most cheap forms are right for any f32. These count on their operands having few digits.
bool suits_its_operands(const Graph& graph, const Node& node) {
  constexpr std::array kForShortOperands{Primitive::div, Primitive::sin, Primitive::cos,
                                         Primitive::tan};
  if (std::ranges::find(kForShortOperands, node.primitive) == kForShortOperands.end()) return true;
  if (divides_by_sum(graph, node)) return true;
  return std::ranges::all_of(node.operands, [&](NodeId id) {
    const Node& operand = graph.nodes()[id];
    return is_widened_half(graph, operand) ||
           (operand.primitive == Primitive::constant && operand.number().real() == 1);
  });
}

}  // namespace

void allow_approximations(Graph& graph) {
  constexpr int kTooFar = 2;
  const std::vector<Node>& nodes = graph.nodes();
  // This is each node's greatest distance from a rounding to 16 bits.
  std::vector<int> distance(nodes.size(), 0);
  for (const Port& output : graph.outputs()) distance[output.node] = kTooFar;

  for (auto id = static_cast<NodeId>(nodes.size()); id-- > 0;) {
    const Node& node = nodes[id];
    // A product of a cheap quotient would not round as that of the exact one.
    const int limit = node.primitive == Primitive::div ? 1 : kTooFar;
    if (node.dtype == DType::f32 && distance[id] < limit && suits_its_operands(graph, node)) {
      graph.allow_approximation(id);
    }
    int next = kTooFar;
    if (node.primitive == Primitive::cast && kNarrowFloatTypes.has(node.dtype)) next = 0;
    if (passes_error_on(graph, id)) next = distance[id];
    if (node.primitive == Primitive::mul) next = distance[id] + 1;
    for (const NodeId operand : node.operands)
      distance[operand] = std::max(distance[operand], next);
  }
}

}  // namespace ocblas::graph
