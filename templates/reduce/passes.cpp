#include "templates/reduce/passes.hpp"

#include <algorithm>

namespace ocblas::templates::reduce {
namespace {

struct Standing {
  bool per_element = false;
  size_t depth = 0;  ///< the sweeps that must come before it
};

std::vector<Standing> standings(const Graph& graph) {
  std::vector<Standing> all;
  for (const Node& node : graph.nodes()) {
    Standing own{node.primitive == Primitive::array && !graph.arrays()[node.index()].per_row};
    for (const NodeId operand : node.operands)
      own = {own.per_element || all[operand].per_element, std::max(own.depth, all[operand].depth)};
    all.push_back(is_reduction(node.primitive) ? Standing{false, own.depth + 1} : own);
  }
  return all;
}

std::vector<NodeId> element_nodes_under(const Graph& graph, std::span<const Standing> standing,
                                        std::span<const NodeId> roots) {
  std::vector<bool> is_needed(standing.size());
  for (const NodeId root : roots) is_needed[root] = true;
  std::vector<NodeId> nodes;
  for (auto id = static_cast<NodeId>(standing.size()); id-- > 0;) {
    if (!is_needed[id] || !standing[id].per_element) continue;
    nodes.push_back(id);
    for (const NodeId operand : graph.nodes()[id].operands) is_needed[operand] = true;
  }
  std::ranges::reverse(nodes);
  return nodes;
}

/// The sweeps that compute a node, and that last use it.
struct Life {
  size_t first = SIZE_MAX;
  size_t last = 0;
};

void extend_lives(const Graph& graph, const Pass& pass, size_t number, std::vector<NodeId> used,
                  std::vector<Life>& lives) {
  for (const NodeId id : pass.element_nodes) {
    if (lives[id].first < number) continue;
    lives[id].first = number;
    const std::vector<NodeId>& operands = graph.nodes()[id].operands;
    used.insert(used.end(), operands.begin(), operands.end());
  }
  for (const NodeId id : used) lives[id].last = number;
}

int words_held_before(const Graph& graph, std::span<const Life> lives, size_t pass) {
  const auto is_held = [&](size_t id) { return lives[id].first < pass && lives[id].last >= pass; };
  int words = 0;
  for (size_t id = 0; id < lives.size(); ++id) {
    const Node& node = graph.nodes()[id];
    const bool is_copy = node.primitive == Primitive::cast &&
                         kNarrowFloatTypes.has(graph.operand_dtype(node)) &&
                         is_held(node.operands[0]);
    if (is_held(id) && !is_copy) words += std::max(bytes_of(carried_type(node.dtype)) / 4, 1);
  }
  return words;
}

}  // namespace

Passes::Passes(const Graph& graph) {
  const std::vector<Standing> standing = standings(graph);
  size_t count = std::ranges::max(standing, {}, &Standing::depth).depth;
  std::vector<NodeId> stored;
  for (const Port& output : graph.outputs()) {
    if (output.per_row) continue;
    stored.push_back(output.node);
    count = std::max(count, standing[output.node].depth + 1);
  }
  all.resize(count);
  for (NodeId id = 0; id < standing.size(); ++id) {
    if (standing[id].per_element) continue;
    (standing[id].depth == 0 ? first_row_nodes : all[standing[id].depth - 1].row_nodes)
        .push_back(id);
    if (!is_reduction(graph.nodes()[id].primitive)) continue;
    const Reducer reducer(graph, graph.nodes()[id]);
    std::vector<Reducer>& reducers = all[standing[id].depth - 1].reducers;
    if (std::ranges::find(reducers, reducer) == reducers.end()) reducers.push_back(reducer);
    needs_positions = needs_positions || reducer.needs_positions();
  }

  std::vector<Life> lives(standing.size());
  for (size_t number = 0; number < count; ++number) {
    Pass& pass = all[number];
    std::vector<NodeId> roots = number + 1 == count ? stored : std::vector<NodeId>();
    for (const Reducer& reducer : pass.reducers) roots.push_back(reducer.operand());
    pass.element_nodes = element_nodes_under(graph, standing, roots);
    extend_lives(graph, pass, number, roots, lives);
  }
  for (size_t number = 1; number < count; ++number)
    held_words = std::max(held_words, words_held_before(graph, lives, number));
}

}  // namespace ocblas::templates::reduce
