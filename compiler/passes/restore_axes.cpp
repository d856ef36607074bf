#include "compiler/passes/restore_axes.hpp"

#include <algorithm>
#include <bit>

#include "compiler/inference/reductions.hpp"
#include "compiler/views/tensors.hpp"

namespace ocblas::compiler {
namespace {

/// Inserts more axes, or returns nothing if the tensor would have too many.
std::optional<Storage> with_axes(Storage storage, AxisSet more, std::span<const Binding> bindings) {
  unsigned inserted = more;
  for (unsigned axis = 0, old = storage.inserted; axis < kMaxRank; ++axis) {
    if ((more >> axis & 1) != 0) continue;
    inserted |= (old & 1) << axis;
    old >>= 1;
  }
  storage.inserted = static_cast<AxisSet>(inserted);
  if (!bindings[storage.id].shape.with_axes(storage.inserted)) return std::nullopt;
  return storage;
}

/// Returns the nodes that reach `root` through pointwise ones alone, in their order.
std::vector<NodeId> cone_of(const Graph& graph, NodeId root) {
  std::vector<bool> is_reached(root + 1);
  is_reached[root] = true;
  std::vector<NodeId> cone;
  for (NodeId id = root + 1; id-- > 0;) {
    if (!is_reached[id]) continue;
    cone.push_back(id);
    const Node& node = graph.nodes()[id];
    if (!is_pointwise(node.primitive)) continue;
    for (const NodeId operand : node.operands) is_reached[operand] = true;
  }
  std::ranges::reverse(cone);
  return cone;
}

/// Returns the same store with a dropped axis put back in all its operands, or nothing if there is
/// no such axis or it cannot be put back.
std::optional<Port> with_axes_restored(Graph& graph, const Port& output,
                                       std::span<const Binding> bindings) {
  const std::vector<NodeId> cone = cone_of(graph, output.node);
  const auto drop = std::ranges::find(cone, Primitive::drop_axes,
                                      [&](NodeId id) { return graph.nodes()[id].primitive; });
  if (drop == cone.end()) return std::nullopt;
  const Payload dropped = graph.nodes()[*drop].payload;
  const AxisSet axes = std::get<DroppedAxes>(dropped).axes;
  const std::optional<Storage> target = with_axes(output.storage, axes, bindings);
  if (!target) return std::nullopt;

  std::vector<NodeId> restored(graph.nodes().size());
  for (const NodeId id : cone) {
    Node node = graph.nodes()[id];
    if (node.payload == dropped) {
      restored[id] = node.operands[0];
    } else if (is_pointwise(node.primitive) && !node.operands.empty()) {
      for (NodeId& operand : node.operands) operand = restored[operand];
      restored[id] = graph.add(std::move(node)).node;
    } else if (!moves_an_axis(node.shape, axes)) {
      restored[id] = id;
    } else if (node.primitive == Primitive::array) {
      const std::optional<Storage> source = with_axes(graph.port_of(node).storage, axes, bindings);
      if (!source) return std::nullopt;
      restored[id] = array_at(graph, *source, bindings).node;
    } else {
      return std::nullopt;
    }
  }
  return Port{output.name, restored[output.node], *target};
}

}  // namespace

void restore_dropped_axes(Graph& graph, std::span<const Binding> bindings) {
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    if (std::optional<Port> restored = with_axes_restored(graph, graph.outputs()[i], bindings))
      graph.set_output(i, std::move(*restored));
  }
}

}  // namespace ocblas::compiler
