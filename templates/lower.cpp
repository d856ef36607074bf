#include "templates/lower.hpp"

#include "ptxgen/error.hpp"
#include "ptxgen/math/math.hpp"

namespace ocblas::templates {
namespace {

namespace math = ptxgen::math;
using ptxgen::Value;

Value compute(Primitive primitive, std::span<const Value> x, math::Accuracy accuracy) {
  switch (primitive) {
    case Primitive::add: return x[0] + x[1];
    case Primitive::sub: return x[0] - x[1];
    case Primitive::mul: return x[0] * x[1];
    case Primitive::div: return math::divide(x[0], x[1], accuracy);
    case Primitive::max: return max_nan(x[0], x[1]);
    case Primitive::tanh: return math::tanh(x[0], accuracy);
    case Primitive::sigmoid: return math::sigmoid(x[0], accuracy);
    case Primitive::silu: return math::silu(x[0], accuracy);
    case Primitive::gelu: return math::gelu(x[0], accuracy);
    case Primitive::array:
    case Primitive::scalar:
    case Primitive::constant: break;
  }
  throw ptxgen::InvalidIr("a leaf of the graph has nothing to compute");
}

/// The cheaper form is for a result that is stored at once: `tanh(x) - 1` would lose its digits.
math::Accuracy accuracy_of(const Graph& graph, NodeId id) {
  const bool stored_narrow =
      id == graph.output().node && kHalfTypes.has(graph.dtype_of(graph.output()));
  return stored_narrow ? math::Accuracy::half : math::Accuracy::full;
}

}  // namespace

Value lower(ptxgen::Builder& builder, const Graph& graph, std::span<const Value> arrays,
            std::span<const Value> scalars) {
  auto array = arrays.begin();
  auto scalar = scalars.begin();
  std::vector<Value> values;
  std::vector<Value> operands;
  for (const Node& node : graph.nodes()) {
    if (node.primitive == Primitive::array) {
      values.push_back(*array++);
    } else if (node.primitive == Primitive::scalar) {
      values.push_back(*scalar++);
    } else if (node.primitive == Primitive::constant) {
      values.push_back(builder.real(carried_type(node.dtype), node.constant));
    } else {
      operands.clear();
      for (const NodeId operand : node.operands) operands.push_back(values[operand]);
      const auto id = static_cast<NodeId>(values.size());
      values.push_back(compute(node.primitive, operands, accuracy_of(graph, id)));
    }
  }
  return values[graph.output().node];
}

}  // namespace ocblas::templates
