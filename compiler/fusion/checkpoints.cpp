#include "compiler/fusion/checkpoints.hpp"

#include <algorithm>
#include <iterator>

namespace ocblas::compiler {
namespace {

/// An operation has up to three operands.
constexpr size_t kMostLeavesOfOperand = kMostLeaves / 3;
/// Past these, a value that is used twice costs more to compute again than to store and load.
constexpr size_t kMostSharedLeaves = 4;
constexpr size_t kMostSharedOperations = 32;
/// A value that is larger than all it is made from, as an outer product is, may not fit in memory.
constexpr size_t kMostExpandingOperations = 128;

/// A cone is all that goes into a value, down to what is in memory. Both lists are sorted.
struct Cone {
  std::vector<NodeId> leaves;
  /// This list stops growing once it is past every limit.
  std::vector<NodeId> operations;
};

void merge(std::vector<NodeId>& all, const std::vector<NodeId>& more) {
  std::vector<NodeId> both;
  std::ranges::set_union(all, more, std::back_inserter(both));
  all = std::move(both);
}

Cone cone_of(const Node& node, NodeId id, std::span<const Cone> cones) {
  Cone cone;
  for (const NodeId operand : node.operands) {
    merge(cone.leaves, cones[operand].leaves);
    merge(cone.operations, cones[operand].operations);
  }
  cone.operations.push_back(id);
  cone.operations.resize(std::min(cone.operations.size(), kMostExpandingOperations + 1));
  return cone;
}

bool is_costly(const Cone& cone, const Shape& shape, const Graph& graph) {
  const bool expands = std::ranges::none_of(
      cone.leaves, [&](NodeId leaf) { return graph.nodes()[leaf].shape.extents == shape.extents; });
  if (expands) return cone.operations.size() > kMostExpandingOperations;
  return cone.leaves.size() > kMostSharedLeaves || cone.operations.size() > kMostSharedOperations;
}

}  // namespace

std::vector<bool> checkpoints_of(const Graph& graph, std::span<const Role> roles) {
  const std::vector<Node>& nodes = graph.nodes();
  std::vector<int> uses(nodes.size());
  // A user's function may take any number of arguments, so each must be one array at the most.
  std::vector<bool> is_one_of_many(nodes.size());
  for (NodeId id = 0; id < nodes.size(); ++id) {
    if (roles[id] == Role::unused) continue;
    for (const NodeId operand : nodes[id].operands) {
      ++uses[operand];
      if (nodes[id].operands.size() > 3) is_one_of_many[operand] = true;
    }
  }
  for (const Port& output : graph.outputs()) ++uses[output.node];

  std::vector<bool> is_checkpoint(nodes.size());
  std::vector<Cone> cones(nodes.size());
  for (NodeId id = 0; id < nodes.size(); ++id) {
    if (roles[id] == Role::computed) {
      const Cone& cone = cones[id] = cone_of(nodes[id], id, cones);
      is_checkpoint[id] = cone.leaves.size() > (is_one_of_many[id] ? 1 : kMostLeavesOfOperand) ||
                          (uses[id] > 1 && is_costly(cone, nodes[id].shape, graph));
    }
    if (roles[id] == Role::leaf || is_checkpoint[id]) cones[id] = {{id}, {}};
  }
  return is_checkpoint;
}

}  // namespace ocblas::compiler
