#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "templates/number.hpp"

namespace ocblas::templates {

using NodeId = uint32_t;

/// A node's value always fits its type: integers wrap at every step. f16 and bf16 have no
/// arithmetic, and come only from leaves, `cast` and `reinterpret`.
struct Node {
  Primitive primitive;
  DType dtype;
  std::vector<NodeId> operands{};  ///< all of them earlier nodes
  Number constant{};               ///< or a reduction's or product's shape, until a launch takes it
  uint32_t position = 0;     ///< of a leaf among its ports, or of a call's function; or those axes
  bool approximate = false;  ///< it need only be good enough for a 16-bit result

  auto operator<=>(const Node&) const = default;
};

/// A node that a kernel argument feeds or receives.
struct Port {
  std::string name;  ///< goes into generated code, so never a user's text
  NodeId node;
  uint32_t tag = 0;              ///< what the graph's maker knows it by
  bool per_row = false;          ///< it has one element for each result of the graph's reductions
  std::optional<NodeId> gate{};  ///< of an input that is read only where this holds; see gates.hpp
};

class Graph;

/// A node of a graph being built, for writing operations as formulas.
struct Term {
  Graph* graph;
  NodeId node;

  DType dtype() const;
  std::optional<Number> constant() const;
};

/// What a kernel computes for one element, whatever the arrays' layout and the back end. Equal
/// nodes are made once, and operations on constants are worked out as they are added.
class Graph {
 public:
  /// An element of an input array.
  Term array(std::string name, DType dtype, uint32_t tag = 0);
  /// A value that is passed at launch, so that a new one needs no new kernel.
  Term scalar(std::string name, DType dtype, uint32_t tag = 0);
  Term constant(Number value, DType dtype);
  Term apply(Primitive primitive, DType dtype, std::initializer_list<Term> operands);
  Term call(const std::string& function, DType result, std::span<const Term> arguments);
  /// Any node but an array or a scalar.
  Term add(Node node);
  /// The output has the value's type.
  void store(std::string name, Term value, uint32_t tag = 0);
  /// `array` counts the inputs and then the outputs.
  void set_per_row(size_t array) {
    (array < arrays_.size() ? arrays_[array] : outputs_[array - arrays_.size()]).per_row = true;
  }
  void set_gate(size_t input, NodeId condition) { arrays_[input].gate = condition; }
  void allow_approximation(NodeId node) { nodes_[node].approximate = true; }

  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<Port>& arrays() const { return arrays_; }
  const std::vector<Port>& scalars() const { return scalars_; }
  const std::vector<Port>& outputs() const { return outputs_; }
  const std::vector<std::string>& functions() const { return functions_; }
  DType dtype_of(const Port& port) const { return nodes_[port.node].dtype; }
  /// Of a node's first operand.
  DType operand_dtype(const Node& node) const { return nodes_[node.operands[0]].dtype; }

 private:
  Term leaf(Primitive primitive, std::vector<Port>& ports, Port port, DType dtype);
  std::optional<Number> folded(const Node& node) const;

  std::vector<Node> nodes_;
  std::map<Node, NodeId> known_;
  std::vector<Port> arrays_;
  std::vector<Port> scalars_;
  std::vector<Port> outputs_;
  std::vector<std::string> functions_;
};

/// Rounds, saturates or wraps as ocblas_cast does.
Term cast(Term x, DType dtype);

/// The result has the type of the first operand.
Term apply(Primitive primitive, std::initializer_list<Term> operands);

/// A term, or a number that takes the type of the term beside it.
class TermOrNumber {
 public:
  TermOrNumber(Term term) : term_(term) {}
  TermOrNumber(double number) : number_(number) {}

  /// Both as terms. One of them must be one already.
  friend std::pair<Term, Term> as_terms(TermOrNumber a, TermOrNumber b);

 private:
  std::optional<Term> term_;
  double number_ = 0;
};

Term operator+(TermOrNumber a, TermOrNumber b);
Term operator-(TermOrNumber a, TermOrNumber b);
Term operator*(TermOrNumber a, TermOrNumber b);
Term operator/(TermOrNumber a, TermOrNumber b);
Term min(TermOrNumber a, TermOrNumber b);  ///< NaN wins
Term max(TermOrNumber a, TermOrNumber b);

Term operator<(TermOrNumber a, TermOrNumber b);
Term operator<=(TermOrNumber a, TermOrNumber b);
Term operator>(TermOrNumber a, TermOrNumber b);
Term operator>=(TermOrNumber a, TermOrNumber b);
Term operator==(TermOrNumber a, TermOrNumber b);
Term operator!=(TermOrNumber a, TermOrNumber b);
Term both(Term a, Term b);
Term either(Term a, Term b);
Term select(Term condition, TermOrNumber if_true, TermOrNumber if_false);

}  // namespace ocblas::templates
