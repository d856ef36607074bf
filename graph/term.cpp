#include "graph/term.hpp"

#include "graph/graph.hpp"

namespace ocblas::graph {

DType Term::dtype() const { return graph->nodes()[node].dtype; }

std::optional<Number> Term::constant() const {
  const Node& own = graph->nodes()[node];
  return own.primitive == Primitive::constant ? std::optional(own.number()) : std::nullopt;
}

Term cast(Term x, DType dtype) {
  return x.dtype() == dtype ? x : x.graph->apply(Primitive::cast, dtype, {x});
}

Term apply(Primitive primitive, std::initializer_list<Term> operands) {
  const Term first = *operands.begin();
  return first.graph->apply(primitive, first.dtype(), operands);
}

std::pair<Term, Term> as_terms(TermOrNumber a, TermOrNumber b) {
  const Term model = a.term_ ? *a.term_ : b.term_.value();
  const auto as_term = [&](const TermOrNumber& x) {
    if (x.term_) return *x.term_;
    const Number value = cast(Number::from_real(x.number_), DType::f64, model.dtype());
    return model.graph->constant(value, model.dtype());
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

Term both(Term a, Term b) { return apply(Primitive::logical_and, {a, b}); }
Term either(Term a, Term b) { return apply(Primitive::logical_or, {a, b}); }

Term select(Term condition, TermOrNumber if_true, TermOrNumber if_false) {
  const auto [chosen, other] = as_terms(if_true, if_false);
  return apply(Primitive::select, {chosen, other, condition});
}

}  // namespace ocblas::graph
