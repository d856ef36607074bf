#pragma once

#include <initializer_list>
#include <optional>
#include <utility>

#include "graph/node.hpp"

/// Terms let C++ write a graph's nodes as formulas.
namespace ocblas::graph {

class Graph;

/// A term is a node of a graph that is being built.
struct Term {
  Graph* graph;
  NodeId node;

  DType dtype() const;
  std::optional<Number> constant() const;
};

/// Rounds, saturates or wraps as ocblas_cast does.
Term cast(Term x, DType dtype);

/// The result has the type of the first operand.
Term apply(Primitive primitive, std::initializer_list<Term> operands);

/// This is a term, or a number that takes the type of the term beside it.
class TermOrNumber {
 public:
  TermOrNumber(Term term) : term_(term) {}
  TermOrNumber(double number) : number_(number) {}

  /// Returns both as terms. One of them must be one already.
  friend std::pair<Term, Term> as_terms(TermOrNumber a, TermOrNumber b);

 private:
  std::optional<Term> term_;
  double number_ = 0;
};

Term operator+(TermOrNumber a, TermOrNumber b);
Term operator-(TermOrNumber a, TermOrNumber b);
Term operator*(TermOrNumber a, TermOrNumber b);
Term operator/(TermOrNumber a, TermOrNumber b);
/// NaN wins in both of these.
Term min(TermOrNumber a, TermOrNumber b);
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

}  // namespace ocblas::graph
