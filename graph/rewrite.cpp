#include "graph/rewrite.hpp"

namespace ocblas::graph {

Term copy_node(const Graph& graph, NodeId id, Graph& result, std::span<const Term> operands) {
  Node node = graph.nodes()[id];
  if (node.primitive == Primitive::call)
    return result.call(graph.functions()[node.index()], node.dtype, operands);
  if (is_input(node.primitive)) {
    const Port& port = graph.port_of(node);
    return node.primitive == Primitive::array
               ? result.array(port.name, node.dtype, port.storage, node.shape)
               : result.scalar(port.name, node.dtype, port.storage);
  }
  for (size_t i = 0; i < operands.size(); ++i) node.operands[i] = operands[i].node;
  return result.add(std::move(node));
}

std::vector<NodeId> rewrite(const Graph& graph, Graph& result, const Rule& rule,
                            const std::vector<bool>& is_wanted) {
  std::vector<NodeId> images(graph.nodes().size());
  std::vector<Term> operands;
  for (NodeId id = 0; id < images.size(); ++id) {
    if (!is_wanted.empty() && !is_wanted[id]) continue;
    operands.clear();
    for (const NodeId operand : graph.nodes()[id].operands)
      operands.push_back({&result, images[operand]});
    const std::optional<Term> replaced = rule(id, operands);
    images[id] = (replaced ? *replaced : copy_node(graph, id, result, operands)).node;
  }
  for (const Port& port : graph.outputs()) {
    if (is_wanted.empty() || is_wanted[port.node])
      result.store(port.name, {&result, images[port.node]}, port.storage);
  }
  return images;
}

}  // namespace ocblas::graph
