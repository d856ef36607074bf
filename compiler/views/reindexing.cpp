#include "compiler/views/reindexing.hpp"

#include <algorithm>
#include <set>

#include "graph/rewrite.hpp"

namespace ocblas::compiler {
namespace {

constexpr ptrdiff_t kMostRecomputedNodes = 256;
constexpr ptrdiff_t kMostRecomputedArrays = 16;

Strides without_axes(Strides strides, AxisSet dropped, Term zero) {
  size_t kept = 0;
  for (size_t axis = 0; axis < kMaxRank; ++axis) {
    if ((dropped >> axis & 1) != 0) continue;
    strides.extents[kept] = strides.extents[axis];
    strides.steps[kept++] = strides.steps[axis];
  }
  for (; kept < kMaxRank; ++kept) {
    strides.extents[kept] = kOne;
    strides.steps[kept] = zero;
  }
  return strides;
}

}  // namespace

/// Returns the nodes in their order. A value that is the same everywhere is its own view.
std::vector<NodeId> Reindexing::nodes_to_view(Term value) const {
  std::vector<NodeId> nodes;
  for (std::set<NodeId> waiting{value.node}; !waiting.empty();) {
    const NodeId id = waiting.extract(std::prev(waiting.end())).value();
    const Node& node = value.graph->nodes()[id];
    if (node.shape.long_axes() == 0 || views_.contains(id)) continue;
    nodes.push_back(id);
    if (node.primitive == Primitive::load) {
      waiting.insert(node.operands[1]);
    } else if (is_pointwise(node.primitive)) {
      waiting.insert(node.operands.begin(), node.operands.end());
    }
  }
  std::ranges::reverse(nodes);
  return nodes;
}

Term Reindexing::known(Term value) const {
  const auto found = views_.find(value.node);
  return found == views_.end() ? value : found->second;
}

Term Reindexing::recomputed(Term value) {
  for (const NodeId id : nodes_to_view(value)) assume(id, view_of({value.graph, id}));
  return known(value);
}

Term Reindexing::of(Term value) {
  if (map_.shape.is_empty()) return value.graph->constant({0}, value.dtype());
  const std::vector<NodeId> nodes = nodes_to_view(value);
  const ptrdiff_t arrays = std::ranges::count_if(nodes, [&](NodeId id) {
    const Primitive primitive = value.graph->nodes()[id].primitive;
    return primitive == Primitive::array || primitive == Primitive::load;
  });
  const bool is_long = std::ssize(nodes) > kMostRecomputedNodes || arrays > kMostRecomputedArrays;
  return recomputed(is_long ? tensors_.shared_buffer(value) : value);
}

Typed Reindexing::of(const Typed& value) {
  Typed view = value;
  view.term = of(value.term);
  if (value.whole) view.whole = of(*value.whole);
  if (value.imaginary) view.imaginary = of(*value.imaginary);
  if (value.in_f32) view.in_f32->term = of(value.in_f32->term);
  if (const Choice* choice = value.choice.get()) {
    view.choice = std::make_shared<const Choice>(
        Choice{of(choice->condition), of(choice->if_true), of(choice->if_false), choice->sides});
  }
  return view;
}

Term Reindexing::view_of(Term value) {
  Graph& graph = *value.graph;
  const Node& node = graph.nodes()[value.node];
  if (node.primitive == Primitive::array) return view_of_array(value);
  if (node.primitive == Primitive::load) return view_of_load(value);
  if (!is_pointwise(node.primitive)) return view_of_anchor(value);
  Node copy = node;
  for (NodeId& operand : copy.operands) operand = known({&graph, operand}).node;
  return graph.add(std::move(copy));
}

// A gather's index may depend on a later store to its own tensor, so old values are copied first.
Term Reindexing::view_of_array(Term array) {
  const Storage storage = array.graph->port_of(array.graph->nodes()[array.node]).storage;
  const Placement placement = place(map_, tensors_.strides_of(storage), tensors_, terms_);
  if (tensors_.is_stale(storage) && !is_constant(placement.further, 0))
    return view_of_array(tensors_.shared_buffer(array));
  return tensors_.loaded(storage, array.dtype(), placement.strides, placement.further);
}

Term Reindexing::view_of_load(Term load) {
  Graph& graph = *load.graph;
  const std::vector<NodeId> operands = graph.nodes()[load.node].operands;
  const Storage storage = graph.port_of(graph.nodes()[operands[0]]).storage;
  if (tensors_.is_stale(storage)) return view_of_array(tensors_.shared_buffer(load));
  Placement placement = place(map_, tensors_.strides_of(storage), tensors_, terms_);
  placement.further = plus(placement.further, known({&graph, operands[1]}));
  return tensors_.loaded(storage, load.dtype(), placement.strides, placement.further);
}

// If the view leaves every element where it was computed, the anchor can stay in its launch.
Term Reindexing::view_of_anchor(Term anchor) {
  Graph& graph = *anchor.graph;
  const Node node = graph.nodes()[anchor.node];
  const auto* dropped = std::get_if<DroppedAxes>(&node.payload);
  const Term computed = dropped != nullptr ? Term{&graph, node.operands[0]} : anchor;
  const Strides dense = tensors_.row_major(Shape(graph.nodes()[computed.node].shape));
  const Placement placement =
      place(map_, without_axes(dense, dropped != nullptr ? dropped->axes : 0, dense.offset),
            tensors_, terms_);
  if (placement.strides.is_same_as(dense) && is_constant(placement.further, 0)) return computed;
  const Term buffer = tensors_.shared_buffer(computed);
  return tensors_.loaded(graph.port_of(graph.nodes()[buffer.node]).storage, node.dtype,
                         placement.strides, placement.further);
}

}  // namespace ocblas::compiler
