#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "graph/node.hpp"
#include "graph/term.hpp"

/// This file defines the dataflow graph that the compiler and the kernel families work on.
namespace ocblas::graph {

/// This names what a port is bound to.
struct Storage {
  /// An array with this id starts at address 0, so that the addresses of its bytes count up from 0.
  static constexpr uint32_t kNowhere = UINT32_MAX;

  /// For an array this is a variable or a temporary, and for a scalar a variable or a host term.
  uint32_t id = 0;
  /// The graph sees the array with these axes of size 1 put in.
  AxisSet inserted = 0;
  bool is_temporary = false;
  /// A tensor's stores are numbered from 1. An output makes this one, and an input follows it.
  uint16_t version = 0;
  /// If this is set, the array's values are the addresses of its elements, which have this type.
  std::optional<DType> addressed{};

  bool operator==(const Storage&) const = default;
};

/// A port is a node that a kernel's argument feeds or receives.
struct Port {
  /// The name goes into generated code, so it is never a user's text.
  std::string name;
  NodeId node;
  Storage storage{};
  /// The array has one element for each result of the graph's reductions.
  bool per_row = false;
  /// An input is loaded only if this node holds.
  std::optional<NodeId> predicate{};
};

/// A graph says what to compute, whatever the arrays' layout and the back end. Equal nodes are made
/// once, and operations on constants are folded as they are added.
class Graph {
 public:
  Term array(std::string name, DType dtype, Storage storage = {}, Shape shape = {});
  /// A scalar is passed at launch, so that a new value needs no new kernel.
  Term scalar(std::string name, DType dtype, Storage storage = {});
  Term constant(Number value, DType dtype);
  Term apply(Primitive primitive, DType dtype, std::initializer_list<Term> operands,
             Payload payload = {});
  Term call(const std::string& function, DType result, std::span<const Term> arguments);
  /// Adds any node but an array or a scalar, and infers its shape.
  Term add(Node node);
  /// The output has the value's type.
  void store(std::string name, Term value, Storage storage = {});

  /// `array` counts the inputs and then the outputs.
  void set_per_row(size_t array) {
    (array < arrays_.size() ? arrays_[array] : outputs_[array - arrays_.size()]).per_row = true;
  }
  void set_predicate(size_t input, NodeId condition) { arrays_[input].predicate = condition; }
  void set_output(size_t output, Port port) { outputs_[output] = std::move(port); }
  std::vector<Port> take_outputs() { return std::exchange(outputs_, {}); }
  void allow_approximation(NodeId node) { nodes_[node].approximate = true; }

  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<Port>& arrays() const { return arrays_; }
  const std::vector<Port>& scalars() const { return scalars_; }
  const std::vector<Port>& outputs() const { return outputs_; }
  const std::vector<std::string>& functions() const { return functions_; }

  /// The node is an array or a scalar.
  const Port& port_of(const Node& node) const {
    return (node.primitive == Primitive::array ? arrays_ : scalars_)[node.index()];
  }
  DType dtype_of(const Port& port) const { return nodes_[port.node].dtype; }
  /// Returns the type of the node's first operand.
  DType operand_dtype(const Node& node) const { return nodes_[node.operands[0]].dtype; }

 private:
  Term leaf(Node node, std::vector<Port>& ports, Port port);
  std::optional<Number> folded(const Node& node) const;
  Shape shape_of(const Node& node) const;

  std::vector<Node> nodes_;
  std::map<Node, NodeId> known_;
  std::vector<Port> arrays_;
  std::vector<Port> scalars_;
  std::vector<Port> outputs_;
  std::vector<std::string> functions_;
};

/// Returns the value of a constant, a scalar or a node that the host can evaluate. `values` has
/// those of the earlier nodes, and `scalars` is indexed by the ids that scalars are bound to.
inline Number value_on_host(const Graph& graph, const Node& node, std::span<const Number> scalars,
                            const Number* values) {
  if (node.primitive == Primitive::scalar) return scalars[graph.port_of(node).storage.id];
  if (node.operands.empty()) return node.number();
  std::array<Number, 3> operands{};
  for (size_t i = 0; i < node.operands.size(); ++i) operands[i] = values[node.operands[i]];
  return evaluate(node.primitive, node.dtype, graph.operand_dtype(node),
                  {operands.data(), node.operands.size()});
}

/// Returns, for each node, whether one of the roots is computed from it or is the node itself.
std::vector<bool> reachable(const Graph& graph, std::span<const NodeId> roots);

/// Does the same, but goes through pointwise nodes alone.
std::vector<bool> reachable_pointwise(const Graph& graph, std::span<const NodeId> roots);

std::vector<NodeId> nodes_of(std::span<const Port> ports);

}  // namespace ocblas::graph
