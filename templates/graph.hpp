#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "templates/dtype.hpp"

namespace ocblas::templates {

/// What a node computes. A math function stays one node until a back end lowers it.
// clang-format off
enum class Primitive : uint8_t {
  array, scalar, constant,
  cast, select, less, less_equal, equal, not_equal,
  add, sub, mul, div, fma, neg, abs, min, max, fmin, fmax, floor, ceil, round, trunc,
  sqrt, rsqrt, exp, exp2, expm1, log, log2, log1p, sin, cos, tan, tanh, erf, erfc, pow, powi,
  sigmoid, silu, gelu, gelu_erf, softplus, mish,
  sigmoid_slope, tanh_slope, silu_slope, gelu_slope, gelu_erf_slope,
};
// clang-format on

using NodeId = uint32_t;

struct Node {
  Primitive primitive;
  DType dtype;  ///< narrow types are carried wider, and rounded or wrapped only when stored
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
  Term apply(Primitive primitive, DType dtype, std::initializer_list<Term> operands);
  /// Casts the value if it has another type.
  void store(std::string name, DType dtype, Term value);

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
Term select(Term condition, TermOrNumber if_true, TermOrNumber if_false);

}  // namespace ocblas::templates
