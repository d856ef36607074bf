#include "templates/language/dropped_axes.hpp"

#include <algorithm>
#include <bit>

#include "templates/language/tasks.hpp"

namespace ocblas::templates::language {
namespace {

/// Shapes line up from the last axis, so those after all of `axes` stay where they are.
bool moves(const Shape& shape, AxisSet axes) {
  return axes != 0 && shape.long_axes() >> std::countr_zero(axes) != 0;
}

/// Nothing if the tensor would have too many axes.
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

bool is_elementwise(Primitive primitive) {
  return primitive != Primitive::product && primitive != Primitive::drop_axes &&
         !is_reduction(primitive);
}

/// The nodes that reach `root` through elementwise ones alone, in their order.
std::vector<NodeId> cone_of(const Graph& graph, NodeId root) {
  std::vector<bool> is_reached(root + 1);
  is_reached[root] = true;
  std::vector<NodeId> cone;
  for (NodeId id = root + 1; id-- > 0;) {
    if (!is_reached[id]) continue;
    cone.push_back(id);
    const Node& node = graph.nodes()[id];
    if (!is_elementwise(node.primitive)) continue;
    for (const NodeId operand : node.operands) is_reached[operand] = true;
  }
  std::ranges::reverse(cone);
  return cone;
}

}  // namespace

Typed without_axes(const Typed& result, const Along& along) {
  if (result.term.constant() || !moves(along.shape.reduced_along(along.axes), along.axes))
    return result;
  const Term term = result.term.graph->add({.primitive = Primitive::drop_axes,
                                            .dtype = result.term.dtype(),
                                            .operands = {result.term.node},
                                            .position = along.axes});
  return {.term = term, .dtype = result.dtype, .is_truth = result.is_truth};
}

Store with_axes_restored(const Store& store, std::span<const Binding> bindings) {
  Graph& graph = *store.value.graph;
  const std::vector<NodeId> cone = cone_of(graph, store.value.node);
  const auto drop = std::ranges::find(cone, Primitive::drop_axes,
                                      [&](NodeId id) { return graph.nodes()[id].primitive; });
  if (drop == cone.end()) return store;
  const auto axes = static_cast<AxisSet>(graph.nodes()[*drop].position);
  const std::optional<Storage> target = with_axes(store.storage, axes, bindings);
  if (!target) return store;

  const std::vector<Shape> shapes = shapes_of(graph, bindings);
  std::vector<NodeId> restored(shapes.size());
  for (const NodeId id : cone) {
    Node node = graph.nodes()[id];
    if (node.primitive == Primitive::drop_axes && node.position == axes) {
      restored[id] = node.operands[0];
    } else if (node.primitive == Primitive::array && moves(shapes[id], axes)) {
      const std::optional<Storage> source =
          with_axes(Storage::from_tag(graph.arrays()[node.position].tag), axes, bindings);
      if (!source) return store;
      restored[id] = array_at(graph, *source, bindings).node;
    } else if (is_elementwise(node.primitive) && !node.operands.empty()) {
      for (NodeId& operand : node.operands) operand = restored[operand];
      restored[id] = graph.add(std::move(node)).node;
    } else if (!moves(shapes[id], axes)) {
      restored[id] = id;
    } else {
      return store;
    }
  }
  return {*target, {&graph, restored[store.value.node]}};
}

Term array_at(Graph& graph, Storage storage, std::span<const Binding> bindings) {
  const auto known = std::ranges::find(graph.arrays(), storage.tag(), &Port::tag);
  if (known != graph.arrays().end()) return {&graph, known->node};
  return graph.array("", bindings[storage.id].dtype, storage.tag());
}

}  // namespace ocblas::templates::language
