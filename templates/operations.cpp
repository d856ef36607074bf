#include "templates/operations.hpp"

#include <algorithm>

namespace ocblas::templates {
namespace {

using Arguments = std::span<const Term>;

template <Primitive kPrimitive>
Term unary(Arguments x) {
  return apply(kPrimitive, {x[0]});
}

template <Primitive kPrimitive>
Term binary(Arguments x) {
  return apply(kPrimitive, {x[0], x[1]});
}

Term relu(Arguments x) { return apply(Primitive::max, {x[0], constant_like(x[0], 0)}); }

constexpr Names kOne{"in"};
constexpr Names kTwo{"a", "b"};

using P = Primitive;

constexpr auto kOperations = std::to_array<Operation>({
    {"relu", kOne, {}, kFloatTypes, relu, "max(in, 0)"},
    {"gelu", kOne, {}, kFloatTypes, unary<P::gelu>, "GELU, the tanh form"},
    {"sigmoid", kOne, {}, kFloatTypes, unary<P::sigmoid>, "1 / (1 + exp(-in))"},
    {"silu", kOne, {}, kFloatTypes, unary<P::silu>, "in * sigmoid(in)"},
    {"tanh", kOne, {}, kFloatTypes, unary<P::tanh>, "hyperbolic tangent"},
    {"scale", kOne, {"alpha"}, kFloatTypes, binary<P::mul>, "alpha * in"},
    {"add", kTwo, {}, kFloatTypes, binary<P::add>, "a + b"},
    {"sub", kTwo, {}, kFloatTypes, binary<P::sub>, "a - b"},
    {"mul", kTwo, {}, kFloatTypes, binary<P::mul>, "a * b"},
    {"div", kTwo, {}, kFloatTypes, binary<P::div>, "a / b"},
});

}  // namespace

std::span<const Operation> all_operations() { return kOperations; }

const Operation* find_operation(std::string_view name) {
  const auto* found = std::find_if(kOperations.begin(), kOperations.end(),
                                   [&](const Operation& row) { return row.name == name; });
  return found == kOperations.end() ? nullptr : found;
}

Graph graph_of(const Operation& operation, DType dtype) {
  Graph graph;
  std::vector<Term> arguments;
  for (const std::string_view name : operation.arrays) {
    arguments.push_back(graph.array(std::string(name), dtype));
  }
  for (const std::string_view name : operation.scalars) {
    arguments.push_back(graph.scalar(std::string(name), dtype));
  }
  graph.store(std::string(kOutputName), operation.define(arguments));
  return graph;
}

}  // namespace ocblas::templates
