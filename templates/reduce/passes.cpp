#include "templates/reduce/passes.hpp"

#include <algorithm>

namespace ocblas::templates::reduce {
namespace {

struct NodeLevel {
  bool per_element = false;
  /// This many passes must come before the node.
  size_t depth = 0;
};

std::vector<NodeLevel> levels_of(const Graph& graph) {
  std::vector<NodeLevel> all;
  for (const Node& node : graph.nodes()) {
    NodeLevel own{node.primitive == Primitive::array && !graph.arrays()[node.index()].per_row};
    for (const NodeId operand : node.operands)
      own = {own.per_element || all[operand].per_element, std::max(own.depth, all[operand].depth)};
    all.push_back(is_reduction(node.primitive) ? NodeLevel{false, own.depth + 1} : own);
  }
  return all;
}

std::vector<NodeId> element_nodes_under(const Graph& graph, std::span<const NodeLevel> levels,
                                        std::span<const NodeId> roots) {
  std::vector<bool> is_needed(levels.size());
  for (const NodeId root : roots) is_needed[root] = true;
  std::vector<NodeId> nodes;
  for (auto id = static_cast<NodeId>(levels.size()); id-- > 0;) {
    if (!is_needed[id] || !levels[id].per_element) continue;
    nodes.push_back(id);
    for (const NodeId operand : graph.nodes()[id].operands) is_needed[operand] = true;
  }
  std::ranges::reverse(nodes);
  return nodes;
}

/// These are the pass that computes a node and the pass that last uses it.
struct LiveRange {
  size_t first = SIZE_MAX;
  size_t last = 0;
};

void extend_live_ranges(const Graph& graph, const Pass& pass, size_t number,
                        std::vector<NodeId> used, std::vector<LiveRange>& live_ranges) {
  for (const NodeId id : pass.element_nodes) {
    if (live_ranges[id].first < number) continue;
    live_ranges[id].first = number;
    const std::vector<NodeId>& operands = graph.nodes()[id].operands;
    used.insert(used.end(), operands.begin(), operands.end());
  }
  for (const NodeId id : used) live_ranges[id].last = number;
}

int words_held_before(const Graph& graph, std::span<const LiveRange> live_ranges, size_t pass) {
  const auto is_held = [&](size_t id) {
    return live_ranges[id].first < pass && live_ranges[id].last >= pass;
  };
  int words = 0;
  for (size_t id = 0; id < live_ranges.size(); ++id) {
    const Node& node = graph.nodes()[id];
    const bool is_copy = node.primitive == Primitive::cast &&
                         kNarrowFloatTypes.has(graph.operand_dtype(node)) &&
                         is_held(node.operands[0]);
    if (is_held(id) && !is_copy) words += std::max(bytes_of(node.dtype) / 4, 1);
  }
  return words;
}

}  // namespace

Passes::Passes(const Graph& graph) {
  const std::vector<NodeLevel> levels = levels_of(graph);
  size_t count = std::ranges::max(levels, {}, &NodeLevel::depth).depth;
  std::vector<NodeId> stored;
  for (const Port& output : graph.outputs()) {
    if (output.per_row) continue;
    stored.push_back(output.node);
    count = std::max(count, levels[output.node].depth + 1);
  }
  all.resize(count);
  for (NodeId id = 0; id < levels.size(); ++id) {
    if (levels[id].per_element) continue;
    (levels[id].depth == 0 ? first_row_nodes : all[levels[id].depth - 1].row_nodes).push_back(id);
    if (!is_reduction(graph.nodes()[id].primitive)) continue;
    const Reducer reducer(graph, graph.nodes()[id]);
    std::vector<Reducer>& reducers = all[levels[id].depth - 1].reducers;
    if (std::ranges::find(reducers, reducer) == reducers.end()) reducers.push_back(reducer);
    needs_positions = needs_positions || reducer.needs_positions();
  }

  std::vector<LiveRange> live_ranges(levels.size());
  for (size_t number = 0; number < count; ++number) {
    Pass& pass = all[number];
    std::vector<NodeId> roots = number + 1 == count ? stored : std::vector<NodeId>();
    for (const Reducer& reducer : pass.reducers) roots.push_back(reducer.operand());
    pass.element_nodes = element_nodes_under(graph, levels, roots);
    extend_live_ranges(graph, pass, number, roots, live_ranges);
  }
  for (size_t number = 1; number < count; ++number)
    held_words = std::max(held_words, words_held_before(graph, live_ranges, number));
}

}  // namespace ocblas::templates::reduce
