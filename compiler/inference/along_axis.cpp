#include "compiler/inference/along_axis.hpp"

#include "compiler/frontend/functions.hpp"
#include "compiler/inference/products.hpp"

namespace ocblas::compiler {

Typed running_sums(const Typed& x, const Along& along) {
  if (x.is_complex())
    return with_parts(running_sums(x.real_part(), along), running_sums(x.imaginary_part(), along));
  Typed result = x.is_integer() ? with_type(cast(x.term, DType::i64)) : widened({x.term, x.dtype});
  if (along.length == kOne || along.result.is_empty()) return result;
  result.term = x.term.graph->apply(Primitive::cumsum, result.term.dtype(), {result.term}, along);
  return result;
}

Typed top_elements(const AstNode& node, const Typed& x, const Along& along) {
  if (x.is_complex()) {
    fail(node.place,
         format_text("'{}' does not take a complex value; apply it to real(z), imag(z) or abs(z)",
                     title_of(node)),
         ExpressionError::Kind::not_supported);
  }
  Graph& graph = *x.term.graph;
  const bool is_trivial = along.length == kOne || along.result.is_empty();
  const Term operand = tensor_under(x).value_or(x.term);
  if (node.kind == AstNode::Kind::argtopk) {
    return with_type(is_trivial ? integer_constant(x.term, 0)
                                : graph.apply(Primitive::argtopk, DType::i64, {operand}, along));
  }
  const Term values = along.result.is_empty() ? graph.constant({0}, operand.dtype())
                      : is_trivial
                          ? operand
                          : graph.apply(Primitive::topk, operand.dtype(), {operand}, along);
  return {.term = cast(values, x.term.dtype()), .dtype = x.dtype, .is_truth = x.is_truth};
}

}  // namespace ocblas::compiler
