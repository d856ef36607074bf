#include "templates/graph.hpp"

#include <algorithm>
#include <utility>

namespace ocblas::templates {

DType Term::dtype() const { return graph->nodes()[node].dtype; }

std::optional<Number> Term::constant() const {
  const Node& own = graph->nodes()[node];
  return own.primitive == Primitive::constant ? std::optional(own.constant) : std::nullopt;
}

std::optional<Number> Graph::folded(const Node& node) const {
  if (node.operands.empty() || !can_evaluate(node.primitive, operand_dtype(node))) return {};
  std::vector<Number> values;
  for (const NodeId operand : node.operands) {
    if (nodes_[operand].primitive != Primitive::constant) return {};
    values.push_back(nodes_[operand].constant);
  }
  return evaluate(node.primitive, node.dtype, operand_dtype(node), values);
}

Term Graph::add(Node node) {
  if (const std::optional<Number> value = folded(node)) return constant(*value, node.dtype);
  const auto [place, is_new] = known_.try_emplace(node, static_cast<NodeId>(nodes_.size()));
  if (is_new) nodes_.push_back(std::move(node));
  return {this, place->second};
}

Term Graph::leaf(Primitive primitive, std::vector<Port>& ports, Port port, DType dtype) {
  const auto position = static_cast<uint32_t>(ports.size());
  const Term term = add({.primitive = primitive, .dtype = dtype, .position = position});
  port.node = term.node;
  ports.push_back(std::move(port));
  return term;
}

Term Graph::array(std::string name, DType dtype, uint32_t tag) {
  return leaf(Primitive::array, arrays_, {std::move(name), 0, tag}, dtype);
}

Term Graph::scalar(std::string name, DType dtype, uint32_t tag) {
  return leaf(Primitive::scalar, scalars_, {std::move(name), 0, tag}, dtype);
}

Term Graph::constant(Number value, DType dtype) {
  return add({.primitive = Primitive::constant, .dtype = dtype, .constant = value});
}

Term Graph::apply(Primitive primitive, DType dtype, std::initializer_list<Term> operands) {
  Node node{primitive, dtype};
  for (const Term operand : operands) node.operands.push_back(operand.node);
  return add(std::move(node));
}

Term Graph::call(const std::string& function, DType result, std::span<const Term> arguments) {
  Node node{Primitive::call, result};
  for (const Term argument : arguments) node.operands.push_back(argument.node);
  node.position =
      static_cast<uint32_t>(std::ranges::find(functions_, function) - functions_.begin());
  if (node.position == functions_.size()) functions_.push_back(function);
  return add(std::move(node));
}

void Graph::store(std::string name, Term value, uint32_t tag) {
  outputs_.push_back({std::move(name), value.node, tag});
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

}  // namespace ocblas::templates
