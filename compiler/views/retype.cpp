#include "compiler/views/retype.hpp"

#include "compiler/inference/products.hpp"

namespace ocblas::compiler {

std::optional<Term> array_under(const Typed& x) {
  if (const std::optional<Term> array = tensor_under(x)) return array;
  Graph& graph = *x.term.graph;
  const Node& node = graph.nodes()[x.term.node];
  if (node.primitive != Primitive::cast || node.dtype != DType::i8) return std::nullopt;
  const Node& operand = graph.nodes()[node.operands[0]];
  if (operand.primitive != Primitive::array || !is_nibble(operand.dtype)) return std::nullopt;
  return Term{&graph, node.operands[0]};
}

void refuse_retype(const AstNode& node) {
  fail(
      node.place,
      "view reads a tensor's memory, and its operand is computed, gathered or just assigned; write "
      "x.view(u4)[i] for x[i].view(u4), or a cast to convert values",
      ExpressionError::Kind::not_supported);
}

Typed retyped(const AstNode& node, const Typed& x, const Shape& shape, Tensors& tensors,
              SizeTerms& terms) {
  Graph& graph = *x.term.graph;
  if (shape.is_empty()) return with_type(graph.constant({0}, node.dtype));
  const std::optional<Term> array = array_under(x);
  if (!array) refuse_retype(node);
  const Storage storage = graph.port_of(graph.nodes()[array->node]).storage;
  const std::optional<VariableId> variable = tensors.variable_of(storage);
  if (!variable) refuse_retype(node);
  if (is_nibble(node.dtype) && tensors.is_written(tensors.bindings()[*variable].view)) {
    fail(node.place,
         format_text("a tensor that is viewed as {} cannot be an output too", name_of(node.dtype)),
         ExpressionError::Kind::overlap);
  }

  const int from = info_of(array->dtype()).bits;
  const int to = info_of(node.dtype).bits;
  Strides strides = tensors.strides_of(storage);
  if (from != to && strides.extents[0] != kOne && !terms.holds(strides.steps[0] == 1)) {
    fail(node.place,
         format_text("view needs a last axis whose elements lie side by side, and its stride is {}",
                     terms.peek(strides.steps[0])));
  }
  const auto rescale = [&](Term& count, int unit) {
    if (unit == to || is_constant(count, 0)) return;
    const Term bits = count * unit;
    count = bits / to;
    if (terms.holds(count * to == bits)) return;
    fail(node.place, format_text("view needs rows that start on a multiple of the {} bits of {}, "
                                 "and has an offset or a stride of {} bits",
                                 to, name_of(node.dtype), terms.peek(bits)));
  };
  Term phase = terms.input({HostInput::Kind::phase, *variable});
  rescale(phase, 8);
  rescale(strides.offset, from);
  for (Term& step : std::span(strides.steps).subspan(1)) rescale(step, from);
  if (from != to) {
    strides.extents[0] = shape.extents[0];
    strides.steps[0] = terms.constant(shape.extents[0] == kOne ? 0 : 1);
  }
  // This may add a binding, and so must come before they are read.
  const Storage derived = tensors.derived(storage, strides, node.dtype);
  return with_type(array_at(graph, derived, tensors.bindings()));
}

}  // namespace ocblas::compiler
