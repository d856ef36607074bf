#include "graph/graph.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace ocblas::graph {

std::optional<Number> Graph::folded(const Node& node) const {
  if (node.operands.empty() || !can_evaluate(node.primitive, operand_dtype(node))) return {};
  std::vector<Number> values;
  for (const NodeId operand : node.operands) {
    if (nodes_[operand].primitive != Primitive::constant) return {};
    values.push_back(nodes_[operand].number());
  }
  return evaluate(node.primitive, node.dtype, operand_dtype(node), values);
}

Shape Graph::shape_of(const Node& node) const {
  if (node.primitive == Primitive::array) return node.shape;
  if (const auto* contraction = std::get_if<Contraction>(&node.payload)) return contraction->result;
  if (const auto* along = std::get_if<Along>(&node.payload)) return along->result;
  if (const auto* attention = std::get_if<Attention>(&node.payload))
    return attention->result.reduced_along(node.primitive == Primitive::attention ? 0 : 1);
  if (const auto* dropped = std::get_if<DroppedAxes>(&node.payload))
    return nodes_[node.operands[0]].shape.without_axes(dropped->axes);
  const auto* domain = std::get_if<Domain>(&node.payload);
  if (domain != nullptr && is_reduction(node.primitive))
    return domain->shape.reduced_along(domain->axes);
  Shape shape;
  for (const NodeId operand : node.operands)
    shape = broadcast(shape, nodes_[operand].shape).value();
  return shape;
}

Term Graph::add(Node node) {
  const int arity = info_of(node.primitive).arity;
  if (arity >= 0 && std::ssize(node.operands) != arity)
    throw std::logic_error(std::string(name_of(node.primitive)) + " has the wrong operand count");
  if (const std::optional<Number> value = folded(node)) return constant(*value, node.dtype);
  node.shape = shape_of(node);
  const auto [place, is_new] = known_.try_emplace(node, static_cast<NodeId>(nodes_.size()));
  if (is_new) nodes_.push_back(std::move(node));
  return {this, place->second};
}

Term Graph::leaf(Node node, std::vector<Port>& ports, Port port) {
  node.payload = TableIndex{static_cast<uint32_t>(ports.size())};
  const Term term = add(std::move(node));
  port.node = term.node;
  ports.push_back(std::move(port));
  return term;
}

Term Graph::array(std::string name, DType dtype, Storage storage, Shape shape) {
  return leaf({.primitive = Primitive::array, .dtype = dtype, .shape = shape}, arrays_,
              {std::move(name), 0, storage});
}

Term Graph::scalar(std::string name, DType dtype, Storage storage) {
  return leaf({Primitive::scalar, dtype}, scalars_, {std::move(name), 0, storage});
}

Term Graph::constant(Number value, DType dtype) {
  return add({Primitive::constant, dtype, {}, value});
}

Term Graph::apply(Primitive primitive, DType dtype, std::initializer_list<Term> operands,
                  Payload payload) {
  Node node{primitive, dtype, {}, payload};
  for (const Term operand : operands) node.operands.push_back(operand.node);
  return add(std::move(node));
}

Term Graph::call(const std::string& function, DType result, std::span<const Term> arguments) {
  const auto index =
      static_cast<uint32_t>(std::ranges::find(functions_, function) - functions_.begin());
  if (index == functions_.size()) functions_.push_back(function);
  Node node{Primitive::call, result, {}, TableIndex{index}};
  for (const Term argument : arguments) node.operands.push_back(argument.node);
  return add(std::move(node));
}

void Graph::store(std::string name, Term value, Storage storage) {
  outputs_.push_back({std::move(name), value.node, storage});
}

std::vector<bool> reachable(const Graph& graph, std::span<const NodeId> roots) {
  std::vector<bool> is_reached(graph.nodes().size());
  for (const NodeId root : roots) is_reached[root] = true;
  for (size_t id = is_reached.size(); id-- > 0;) {
    if (!is_reached[id]) continue;
    for (const NodeId operand : graph.nodes()[id].operands) is_reached[operand] = true;
  }
  return is_reached;
}

std::vector<bool> reachable_pointwise(const Graph& graph, std::span<const NodeId> roots) {
  std::vector<bool> is_reached(graph.nodes().size());
  for (const NodeId root : roots) is_reached[root] = true;
  for (size_t id = is_reached.size(); id-- > 0;) {
    const Node& node = graph.nodes()[id];
    if (!is_reached[id] || !is_pointwise(node.primitive)) continue;
    for (const NodeId operand : node.operands) is_reached[operand] = true;
  }
  return is_reached;
}

std::vector<NodeId> nodes_of(std::span<const Port> ports) {
  std::vector<NodeId> nodes(ports.size());
  std::ranges::transform(ports, nodes.begin(), &Port::node);
  return nodes;
}

}  // namespace ocblas::graph
