#include "templates/lower.hpp"

#include <algorithm>

#include "ptxgen/error.hpp"
#include "ptxgen/math/cast.hpp"
#include "ptxgen/math/math.hpp"

namespace ocblas::templates {
namespace {

namespace math = ptxgen::math;
using math::Accuracy;
using ptxgen::Type;
using ptxgen::Value;

/// The carried value of `x` as a `to`. The store does the last rounding or wrapping.
Value cast(Value x, DType from, DType to) {
  const Type type = carried_type(to);
  if (to == DType::boolean) return x != 0;
  if (from == DType::boolean) return select(x, x.builder().integer(type, 1), 0);
  if (kHalfTypes.has(to) && from != DType::f32 && bytes_of(from) >= 4) {
    return math::to_f32_rounded_to_odd(x);
  }
  if (kFloatTypes.has(to) || kIntegerTypes.has(from)) return convert(type, x);
  const Value whole = math::to_integer(type, x);
  return bytes_of(to) > 1 ? whole : min(max(whole, range_of(to).lowest), range_of(to).highest);
}

Value divide(DType dtype, Value a, Value b, Accuracy accuracy) {
  if (kFloatTypes.has(dtype)) return math::divide(a, b, accuracy);
  return bytes_of(dtype) == 1 ? math::divide_bytes(a, b) : math::divide_integers(a, b);
}

Value compute(const Graph& graph, const Node& node, std::span<const Value> x, Accuracy accuracy) {
  switch (node.primitive) {
    case Primitive::cast: return cast(x[0], graph.nodes()[node.operands[0]].dtype, node.dtype);
    case Primitive::select: return select(x[2], x[0], x[1]);
    case Primitive::less: return x[0] < x[1];
    case Primitive::less_equal: return x[0] <= x[1];
    case Primitive::equal: return x[0] == x[1];
    case Primitive::not_equal: return x[0] != x[1];
    case Primitive::add: return x[0] + x[1];
    case Primitive::sub: return x[0] - x[1];
    case Primitive::mul: return x[0] * x[1];
    case Primitive::div: return divide(node.dtype, x[0], x[1], accuracy);
    case Primitive::fma: return fma(x[0], x[1], x[2]);
    case Primitive::neg: return -x[0];
    case Primitive::abs: return abs(x[0]);
    case Primitive::min: return min_nan(x[0], x[1]);
    case Primitive::max: return max_nan(x[0], x[1]);
    case Primitive::fmin: return min(x[0], x[1]);
    case Primitive::fmax: return max(x[0], x[1]);
    case Primitive::floor: return floor(x[0]);
    case Primitive::ceil: return ceil(x[0]);
    case Primitive::round: return round(x[0]);
    case Primitive::trunc: return trunc(x[0]);
    case Primitive::sqrt: return math::square_root(x[0]);
    case Primitive::rsqrt: return math::rsqrt(x[0]);
    case Primitive::pow: return math::pow(x[0], x[1], accuracy);
    case Primitive::powi: return math::powi(x[0], x[1], accuracy);
    case Primitive::exp: return math::exp(x[0], accuracy);
    case Primitive::exp2: return math::exp2(x[0], accuracy);
    case Primitive::expm1: return math::expm1(x[0], accuracy);
    case Primitive::log: return math::log(x[0], accuracy);
    case Primitive::log2: return math::log2(x[0], accuracy);
    case Primitive::log1p: return math::log1p(x[0], accuracy);
    case Primitive::sin: return math::sin(x[0], accuracy);
    case Primitive::cos: return math::cos(x[0], accuracy);
    case Primitive::tan: return math::tan(x[0], accuracy);
    case Primitive::tanh: return math::tanh(x[0], accuracy);
    case Primitive::erf: return math::erf(x[0], accuracy);
    case Primitive::erfc: return math::erfc(x[0], accuracy);
    case Primitive::sigmoid: return math::sigmoid(x[0], accuracy);
    case Primitive::silu: return math::silu(x[0], accuracy);
    case Primitive::gelu: return math::gelu(x[0], accuracy);
    case Primitive::gelu_erf: return math::gelu_erf(x[0], accuracy);
    case Primitive::softplus: return math::softplus(x[0], accuracy);
    case Primitive::mish: return math::mish(x[0], accuracy);
    case Primitive::sigmoid_slope: return math::sigmoid_slope(x[0], accuracy);
    case Primitive::tanh_slope: return math::tanh_slope(x[0], accuracy);
    case Primitive::silu_slope: return math::silu_slope(x[0], accuracy);
    case Primitive::gelu_slope: return math::gelu_slope(x[0], accuracy);
    case Primitive::gelu_erf_slope: return math::gelu_erf_slope(x[0], accuracy);
    case Primitive::array:
    case Primitive::scalar:
    case Primitive::constant: break;
  }
  throw ptxgen::InvalidIr("a leaf of the graph has nothing to compute");
}

/// The cheaper forms are for values that are stored in 16 bits with nothing but choices and one
/// multiplication on the way. Anything else could magnify their error, as in `exp(x) - 1`.
std::vector<Accuracy> accuracies(const Graph& graph) {
  constexpr int kTooFar = 2;
  const std::vector<Node>& nodes = graph.nodes();
  std::vector<int> distance(nodes.size(), 0);  // from the store, at its farthest
  if (!kHalfTypes.has(graph.dtype_of(graph.output()))) distance[graph.output().node] = kTooFar;

  std::vector<Accuracy> result(nodes.size());
  for (size_t id = nodes.size(); id-- > 0;) {
    result[id] = distance[id] < kTooFar ? Accuracy::half : Accuracy::full;
    const Primitive primitive = nodes[id].primitive;
    const int step = primitive == Primitive::mul ? 1 : primitive == Primitive::select ? 0 : kTooFar;
    for (const NodeId operand : nodes[id].operands) {
      distance[operand] = std::max(distance[operand], distance[id] + step);
    }
  }
  return result;
}

Value constant(ptxgen::Builder& builder, const Node& node) {
  const Type type = carried_type(node.dtype);
  if (kFloatTypes.has(node.dtype)) return builder.real(type, node.constant);
  return builder.integer(type, static_cast<int64_t>(node.constant));
}

}  // namespace

Value lower(ptxgen::Builder& builder, const Graph& graph, std::span<const Value> arrays,
            std::span<const Value> scalars) {
  const std::vector<Accuracy> accuracy = accuracies(graph);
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
      values.push_back(constant(builder, node));
    } else {
      operands.clear();
      for (const NodeId operand : node.operands) operands.push_back(values[operand]);
      values.push_back(compute(graph, node, operands, accuracy[values.size()]));
    }
  }
  return values[graph.output().node];
}

}  // namespace ocblas::templates
