#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "graph/graph.hpp"

/// These functions copy a graph while a rule replaces some of its nodes.
namespace ocblas::graph {

/// A rule gives the term in the new graph that takes the place of the old graph's node `id`, or
/// nothing to have that node copied. `operands` are in the new graph already.
using Rule = std::function<std::optional<Term>(NodeId id, std::span<const Term> operands)>;

/// Copies a graph's nodes and outputs into `result` under a rule, in their order, and returns what
/// each node became. If `is_wanted` is not empty, it says by node which to copy.
std::vector<NodeId> rewrite(const Graph& graph, Graph& result, const Rule& rule,
                            const std::vector<bool>& is_wanted = {});

/// Adds one node of `graph` to `result`, over operands that are in `result`.
Term copy_node(const Graph& graph, NodeId id, Graph& result, std::span<const Term> operands);

}  // namespace ocblas::graph
