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

Term Graph::apply(Primitive primitive, std::initializer_list<Term> operands) {
  Node node{primitive, operands.begin()->dtype()};
  for (const Term operand : operands) node.operands.push_back(operand.node);
  return add(std::move(node));
}

void Graph::store(std::string name, Term value) { output_ = {std::move(name), value.node}; }

Term apply(Primitive primitive, std::initializer_list<Term> operands) {
  return operands.begin()->graph->apply(primitive, operands);
}

Term constant_like(Term model, double value) { return model.graph->constant(value, model.dtype()); }

}  // namespace ocblas::templates
