#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "templates/dtype.hpp"

namespace ocblas::templates {

/// What a node computes. A math function stays one node until a back end lowers it.
// clang-format off
enum class Primitive : uint8_t {
  array, scalar, constant,
  add, sub, mul, div, max,
  tanh, sigmoid, silu, gelu,
};
// clang-format on

using NodeId = uint32_t;

struct Node {
  Primitive primitive;
  DType dtype;                     ///< f16 and bf16 are carried in f32, and rounded when stored
  std::vector<NodeId> operands{};  ///< all of them earlier nodes
  double constant = 0;
};

/// A node that a kernel argument feeds or receives.
struct Port {
  std::string name;
  NodeId node;
};

class Graph;

/// A node of a graph being built, for writing operations as formulas.
struct Term {
  Graph* graph;
  NodeId node;

  DType dtype() const;
};

/// What a kernel computes for one element, whatever the arrays' layout and the back end.
class Graph {
 public:
  /// An element of an input array.
  Term array(std::string name, DType dtype);
  /// A value that is passed at launch, so that a new one needs no new kernel.
  Term scalar(std::string name, DType dtype);
  Term constant(double value, DType dtype);
  /// The result has the type of the first operand.
  Term apply(Primitive primitive, std::initializer_list<Term> operands);
  void store(std::string name, Term value);

  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<Port>& arrays() const { return arrays_; }
  const std::vector<Port>& scalars() const { return scalars_; }
  const Port& output() const { return output_; }
  DType dtype_of(const Port& port) const { return nodes_[port.node].dtype; }

 private:
  Term add(Node node);

  std::vector<Node> nodes_;
  std::vector<Port> arrays_;
  std::vector<Port> scalars_;
  Port output_{};
};

Term apply(Primitive primitive, std::initializer_list<Term> operands);
/// A constant of the type of `model`.
Term constant_like(Term model, double value);

}  // namespace ocblas::templates
