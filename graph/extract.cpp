#include "graph/extract.hpp"

#include "graph/rewrite.hpp"

#include <utility>

namespace ocblas::graph {
namespace {

/// Returns the nodes that the outputs need, each after its operands.
std::vector<NodeId> in_order_of_need(const Graph& graph, std::span<const Port> outputs,
                                     const std::vector<bool>& given) {
  std::vector<NodeId> order;
  std::vector<bool> seen(graph.nodes().size());
  // This is an explicit stack of (node, next operand), since chains can be too long to recurse
  // over.
  std::vector<std::pair<NodeId, size_t>> path;
  const auto visit = [&](NodeId id) {
    if (!seen[id]) path.emplace_back(id, 0);
    seen[id] = true;
  };
  for (const Port& output : outputs) {
    visit(output.node);
    while (!path.empty()) {
      const NodeId id = path.back().first;
      const size_t next = path.back().second++;
      const std::vector<NodeId>& operands = graph.nodes()[id].operands;
      if (next < operands.size() && !given[id]) {
        visit(operands[next]);
      } else {
        order.push_back(id);
        path.pop_back();
      }
    }
  }
  return order;
}

std::string name_or(const std::string& name, const char* stem, const std::vector<Port>& before) {
  return name.empty() ? stem + std::to_string(before.size()) : name;
}

/// A kernel parameter cannot be a predicate.
Term given_port(Graph& subgraph, DType dtype, Source source) {
  if (source.kind == Source::Kind::array)
    return subgraph.array(name_or("", "in", subgraph.arrays()), dtype, source.storage);
  const DType passed = dtype == DType::boolean ? DType::i32 : dtype;
  return cast(subgraph.scalar(name_or("", "scalar", subgraph.scalars()), passed, source.storage),
              dtype);
}

}  // namespace

Graph extract(const Graph& graph, std::span<const Port> outputs, std::span<const Source> sources,
              std::span<const NodeId> leading) {
  std::vector<bool> is_given(graph.nodes().size());
  for (size_t id = 0; id < sources.size(); ++id)
    is_given[id] = sources[id].kind != Source::Kind::computed;
  const std::vector<NodeId> order = in_order_of_need(graph, outputs, is_given);
  std::vector<bool> needed(graph.nodes().size());
  for (const NodeId id : order) needed[id] = !is_given[id];

  Graph subgraph;
  std::vector<Term> copies(graph.nodes().size());
  for (const NodeId id : leading)
    copies[id] = given_port(subgraph, graph.nodes()[id].dtype, sources[id]);
  for (const Port& port : graph.arrays()) {
    if (!needed[port.node]) continue;
    copies[port.node] = subgraph.array(name_or(port.name, "in", subgraph.arrays()),
                                       graph.dtype_of(port), port.storage);
  }
  for (const Port& port : graph.scalars()) {
    if (!needed[port.node]) continue;
    copies[port.node] = subgraph.scalar(name_or(port.name, "scalar", subgraph.scalars()),
                                        graph.dtype_of(port), port.storage);
  }
  for (const NodeId id : order) {
    if (copies[id].graph != nullptr) continue;
    const Node& node = graph.nodes()[id];
    std::vector<Term> operands;
    operands.reserve(node.operands.size());
    for (const NodeId operand : node.operands) operands.push_back(copies[operand]);
    if (is_given[id]) {
      copies[id] = given_port(subgraph, node.dtype, sources[id]);
    } else if (node.primitive == Primitive::drop_axes) {
      copies[id] = operands[0];
    } else if (const auto* along = std::get_if<Along>(&node.payload)) {
      copies[id] =
          subgraph.apply(node.primitive, node.dtype, {operands[0]}, Along{{}, kOne, along->axis});
    } else if (is_reduction(node.primitive)) {
      copies[id] = subgraph.apply(node.primitive, node.dtype, {operands[0]});
    } else {
      copies[id] = copy_node(graph, id, subgraph, operands);
    }
  }
  for (const Port& port : outputs) {
    subgraph.store(name_or(port.name, "out", subgraph.outputs()), copies[port.node], port.storage);
  }
  return subgraph;
}

std::string fingerprint(const Graph& graph) {
  std::string bytes;
  const auto put = [&](const auto&... fields) {
    (bytes.append(reinterpret_cast<const char*>(&fields), sizeof(fields)), ...);
  };
  put(graph.nodes().size(), graph.outputs().size());
  for (const Node& node : graph.nodes()) {
    put(node.primitive, node.dtype, node.approximate, static_cast<uint32_t>(node.operands.size()));
    if (const auto* number = std::get_if<Number>(&node.payload)) put(*number);
    if (const auto* index = std::get_if<TableIndex>(&node.payload)) put(*index);
    for (const NodeId operand : node.operands) put(operand);
  }
  for (const Port& output : graph.outputs()) put(output.node, output.per_row);
  for (const Port& array : graph.arrays()) {
    const std::optional<DType> addressed = array.storage.addressed;
    put(array.per_row, array.predicate.value_or(~NodeId{0}), addressed ? bytes_of(*addressed) : 0);
  }
  for (const auto* ports : {&graph.arrays(), &graph.scalars(), &graph.outputs()}) {
    for (const Port& port : *ports) bytes.append(port.name).push_back('\0');
  }
  for (const std::string& function : graph.functions()) bytes.append(function).push_back('\0');
  return bytes;
}

}  // namespace ocblas::graph
