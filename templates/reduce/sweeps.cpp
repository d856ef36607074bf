#include "templates/reduce/sweeps.hpp"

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
    Standing own{node.primitive == Primitive::array && !graph.arrays()[node.position].per_row};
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

/// What a sweep takes over from earlier ones. `is_done` then includes its own nodes.
void mark_held(const Graph& graph, const Sweep& sweep, std::vector<NodeId> used,
               std::vector<bool>& is_done, std::vector<bool>& is_held) {
  for (const NodeId id : sweep.element_nodes) {
    const std::vector<NodeId>& operands = graph.nodes()[id].operands;
    if (!is_done[id]) used.insert(used.end(), operands.begin(), operands.end());
  }
  for (const NodeId id : used) is_held[id] = is_held[id] || is_done[id];
  for (const NodeId id : sweep.element_nodes) is_done[id] = true;
}

}  // namespace

Sweeps::Sweeps(const Graph& graph) {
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

  std::vector<bool> is_done(standing.size());
  std::vector<bool> is_held(standing.size());
  for (Sweep& sweep : all) {
    std::vector<NodeId> roots = &sweep == &all.back() ? stored : std::vector<NodeId>();
    for (const Reducer& reducer : sweep.reducers) roots.push_back(reducer.operand());
    sweep.element_nodes = element_nodes_under(graph, standing, roots);
    mark_held(graph, sweep, roots, is_done, is_held);
  }
  for (NodeId id = 0; id < standing.size(); ++id) {
    if (is_held[id]) held_words += bytes_of(graph.nodes()[id].dtype) == 8 ? 2 : 1;
  }
}

}  // namespace ocblas::templates::reduce
