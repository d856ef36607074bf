#include "templates/graph.hpp"

#include <utility>

namespace ocblas::templates {

DType Term::dtype() const { return graph->nodes()[node].dtype; }

Term Graph::add(Node node) {
  nodes_.push_back(std::move(node));
  return {this, static_cast<NodeId>(nodes_.size() - 1)};
}

Term Graph::array(std::string name, DType dtype) {
  const Term term = add({Primitive::array, dtype});
  arrays_.push_back({std::move(name), term.node});
  return term;
}

Term Graph::scalar(std::string name, DType dtype) {
  const Term term = add({Primitive::scalar, dtype});
  scalars_.push_back({std::move(name), term.node});
  return term;
}

Term Graph::constant(double value, DType dtype) {
  return add({.primitive = Primitive::constant, .dtype = dtype, .constant = value});
}

Term Graph::apply(Primitive primitive, DType dtype, std::initializer_list<Term> operands) {
  Node node{primitive, dtype};
  for (const Term operand : operands) node.operands.push_back(operand.node);
  return add(std::move(node));
}

void Graph::store(std::string name, DType dtype, Term value) {
  if (value.dtype() != dtype) value = apply(Primitive::cast, dtype, {value});
  output_ = {std::move(name), value.node};
}

Term apply(Primitive primitive, std::initializer_list<Term> operands) {
  const Term first = *operands.begin();
  return first.graph->apply(primitive, first.dtype(), operands);
}

std::pair<Term, Term> as_terms(TermOrNumber a, TermOrNumber b) {
  const Term model = a.term_ ? *a.term_ : b.term_.value();
  const auto as_term = [&](const TermOrNumber& x) {
    return x.term_ ? *x.term_ : model.graph->constant(x.number_, model.dtype());
  };
  return {as_term(a), as_term(b)};
}

namespace {

Term arithmetic(Primitive primitive, TermOrNumber a, TermOrNumber b) {
  const auto [left, right] = as_terms(a, b);
  return apply(primitive, {left, right});
}

Term comparison(Primitive primitive, TermOrNumber a, TermOrNumber b) {
  const auto [left, right] = as_terms(a, b);
  return left.graph->apply(primitive, DType::boolean, {left, right});
}

}  // namespace

Term operator+(TermOrNumber a, TermOrNumber b) { return arithmetic(Primitive::add, a, b); }
Term operator-(TermOrNumber a, TermOrNumber b) { return arithmetic(Primitive::sub, a, b); }
Term operator*(TermOrNumber a, TermOrNumber b) { return arithmetic(Primitive::mul, a, b); }
Term operator/(TermOrNumber a, TermOrNumber b) { return arithmetic(Primitive::div, a, b); }
Term min(TermOrNumber a, TermOrNumber b) { return arithmetic(Primitive::min, a, b); }
Term max(TermOrNumber a, TermOrNumber b) { return arithmetic(Primitive::max, a, b); }

Term operator<(TermOrNumber a, TermOrNumber b) { return comparison(Primitive::less, a, b); }
Term operator<=(TermOrNumber a, TermOrNumber b) { return comparison(Primitive::less_equal, a, b); }
Term operator>(TermOrNumber a, TermOrNumber b) { return comparison(Primitive::less, b, a); }
Term operator>=(TermOrNumber a, TermOrNumber b) { return comparison(Primitive::less_equal, b, a); }
Term operator==(TermOrNumber a, TermOrNumber b) { return comparison(Primitive::equal, a, b); }
Term operator!=(TermOrNumber a, TermOrNumber b) { return comparison(Primitive::not_equal, a, b); }

Term select(Term condition, TermOrNumber if_true, TermOrNumber if_false) {
  const auto [chosen, other] = as_terms(if_true, if_false);
  return apply(Primitive::select, {chosen, other, condition});
}

}  // namespace ocblas::templates
