#include "templates/common/lower.hpp"

#include "ptxgen/ir/error.hpp"
#include "ptxgen/math/cast.hpp"
#include "ptxgen/math/math.hpp"
#include "ptxgen/math/philox.hpp"
#include "ptxgen/math/remainder.hpp"
#include "templates/common/elements.hpp"

namespace ocblas::templates {
namespace {

namespace math = ptxgen::math;
using math::Accuracy;
using ptxgen::Type;
using ptxgen::Value;

Value cast(Value x, DType from, DType to) {
  const Type type = carried_type(to);
  if (is_complex(to)) {
    const Value first = cast(real(x), real_dtype(from), real_dtype(to));
    return complex(first, is_complex(from) ? convert(type, imag(x)) : imag(first));
  }
  if (to == DType::boolean) return x != 0;
  if (from == DType::boolean) return select(x, x.builder().integer(type, 1), 0);
  if (kNarrowFloatTypes.has(to) && digits_of(from) > digits_of(DType::f32)) {
    return math::to_f32_rounded_to_odd(x);
  }
  if (kFloatTypes.has(to) || kIntegerTypes.has(from)) return convert(type, x);
  const Value whole = math::to_integer(type, x);
  if (!info_of(to).is_narrow()) return whole;
  return min(max(whole, range_of(to).lowest), range_of(to).highest);
}

Value divide(DType dtype, Value a, Value b, Accuracy accuracy) {
  if (kFloatTypes.has(dtype)) return math::divide(a, b, accuracy);
  return digits_of(dtype) <= 8 ? math::divide_bytes(a, b) : math::divide_integers(a, b);
}

/// A negative count is past every width too. PTX shifts all bits out for such a count, but where
/// the driver's compiler folds a shift of constants, it takes the count modulo the width.
Value shifted(Primitive primitive, Value x, Value count) {
  const int width = bits_of(x.type());
  const Value size = bitcast(count.type() == Type::s32 ? Type::u32 : Type::u64, count);
  if (primitive == Primitive::shift_right) return x >> convert(Type::u32, min(size, width - 1));
  const Value inside = x << convert(Type::u32, size);
  return select(size < width, inside, 0);
}

Value report_code(Value code, Value address) {
  ptxgen::Builder& builder = code.builder();
  builder.if_((code != 0) & (address != 0), [&] {
    builder.store(bitcast(Type::u64, address), {&code, 1});
  });
  return code;
}

Value compute(const Graph& graph, const Node& node, std::span<const Value> x) {
  const Accuracy accuracy = node.approximate ? Accuracy::half : Accuracy::full;
  switch (node.primitive) {
    case Primitive::cast: return cast(x[0], graph.operand_dtype(node), node.dtype);
    case Primitive::reinterpret: return reinterpret(graph.operand_dtype(node), node.dtype, x[0]);
    case Primitive::complex: return complex(x[0], x[1]);
    case Primitive::real: return real(x[0]);
    case Primitive::imag: return imag(x[0]);
    case Primitive::load:
      return load_elements(node.dtype, 1, address_past(x[0], x[1], node.dtype))[0];
    case Primitive::report: return report_code(x[0], x[1]);
    case Primitive::dot:
    case Primitive::scatter:
    case Primitive::after: return x[0];
    case Primitive::philox: return math::philox_word(math::philox_block(x[0], x[1]), x[1]);
    case Primitive::logical_and:
    case Primitive::bit_and: return x[0] & x[1];
    case Primitive::logical_or:
    case Primitive::bit_or: return x[0] | x[1];
    case Primitive::logical_not: return ~x[0];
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
    case Primitive::shift_left:
    case Primitive::shift_right: return shifted(node.primitive, x[0], x[1]);
    case Primitive::bit_xor: return x[0] ^ x[1];
    case Primitive::fmod: return math::fmod(x[0], x[1]);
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
    default: throw ptxgen::InvalidIr("a leaf or a reduction is not computed from one element");
  }
}

/// Returns true if the carried result can lie outside the node's type.
bool may_not_fit(const Graph& graph, const Node& node) {
  if (node.primitive == Primitive::cast && is_nibble(graph.operand_dtype(node)) &&
      node.dtype == DType::i8)
    return false;
  return info_of(node.dtype).is_narrow() && has_trait(node.primitive, kMayOverflow);
}

/// Returns true if the driver's compiler may find that an integer node is a negation. It does so
/// for `(1 - x) - 1` and `y - (x + y)` too, so the form of the node alone does not tell.
bool may_negate(const Graph& graph, const Node& node) {
  switch (node.primitive) {
    case Primitive::neg:
    case Primitive::sub:
    case Primitive::mul:
    case Primitive::div:
    case Primitive::fma:
    case Primitive::bit_xor:
    case Primitive::call: return true;
    case Primitive::cast: return graph.operand_dtype(node) == DType::i64;
    default: return false;
  }
}

/// Returns true if ptxas must not know how an integer node was made. From 12.6 to 13.0, and in
/// their drivers, it loses an operand's negation when it fuses two minima or maxima of s32 on
/// sm_90. It also takes abs to be never negative, which is false of the lowest integer, and folds
/// comparisons of -abs in s64 wrongly for any value.
bool must_be_hidden(const Graph& graph, const Node& node) {
  const Type type = carried_type(node.dtype);
  if (type != Type::s32 && type != Type::s64) return false;
  // An element that is narrower than its register is not the register's lowest value.
  if (node.primitive == Primitive::abs) return !info_of(node.dtype).is_narrow();
  return type == Type::s32 && may_negate(graph, node);
}

/// Returns the same integer through a byte permutation that ptxas does not see through.
Value opaque(Value x) {
  if (x.type() == Type::s32) return bitcast(Type::s32, permute(bitcast(Type::u32, x), 0, 0x3210));
  const auto [low, high] = split(bitcast(Type::u64, x));
  return bitcast(Type::s64, join(low, permute(high, 0, 0x3210)));
}

/// Returns, for each node, whether another one reads it. For the rest, rounding and wrapping are
/// left to the store.
std::vector<bool> read_nodes(const Graph& graph) {
  std::vector<bool> is_read(graph.nodes().size());
  for (const Node& node : graph.nodes()) {
    for (const NodeId operand : node.operands) is_read[operand] = true;
  }
  return is_read;
}

}  // namespace

Lowering::Lowering(ptxgen::Builder& builder, const Graph& graph, std::span<const Value> scalars)
    : builder_(builder), graph_(graph), scalars_(scalars), is_read_(read_nodes(graph)) {}

Value Lowering::apply(NodeId id, const std::vector<Value>& operands) const {
  Known known(id + 1);
  for (size_t i = 0; i < operands.size(); ++i) known[graph_.nodes()[id].operands[i]] = operands[i];
  add(id, known);
  return known[id].value();
}

void Lowering::add(NodeId id, Known& known) const {
  if (known[id]) return;
  const Node& node = graph_.nodes()[id];
  const Type type = carried_type(node.dtype);
  std::vector<Value> operands;
  operands.reserve(node.operands.size());
  for (const NodeId operand : node.operands) operands.push_back(known[operand].value());
  Value value = [&] {
    switch (node.primitive) {
      case Primitive::scalar: return scalars_[node.index()];
      case Primitive::constant: {
        const Value number = builder_.from_bits(type, carried_bits(node.number(), node.dtype));
        return is_complex(node.dtype) ? complex(number, imag(number)) : number;
      }
      case Primitive::call: return builder_.call(graph_.functions()[node.index()], type, operands);
      default: return compute(graph_, node, operands);
    }
  }();
  if (is_read_[id] && must_be_hidden(graph_, node)) value = opaque(value);
  const bool must_fit = is_read_[id] && may_not_fit(graph_, node);
  known[id] = must_fit ? reinterpret(node.dtype, node.dtype, value) : value;
}

std::vector<Value> lower(ptxgen::Builder& builder, const Graph& graph,
                         std::span<const Value> arrays, std::span<const Value> scalars) {
  Lowering::Known known(graph.nodes().size());
  for (size_t i = 0; i < arrays.size(); ++i) known[graph.arrays()[i].node] = arrays[i];
  const Lowering lowering(builder, graph, scalars);
  for (NodeId id = 0; id < known.size(); ++id) lowering.add(id, known);
  std::vector<Value> results;
  for (const Port& output : graph.outputs()) results.push_back(known[output.node].value());
  return results;
}

Value cast_unrounded(Value x, DType from, DType to) { return cast(x, from, to); }

int known_multiple(const Graph& graph, NodeId id) {
  constexpr uint64_t kMost = 32;
  std::vector<uint64_t> multiples;
  for (const Node& node : std::span(graph.nodes()).first(id + 1)) {
    const auto of = [&](size_t i) { return multiples[node.operands[i]]; };
    const uint64_t bits = node.primitive == Primitive::constant ? node.number().bits
                          : node.primitive == Primitive::add    ? of(0) | of(1)
                          : node.primitive == Primitive::mul    ? of(0) * of(1)
                                                                : 1;
    multiples.push_back(uint64_t{1} << std::countr_zero(bits | kMost));
  }
  return static_cast<int>(multiples.back());
}

bool is_indexed(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [&](const Node& node) {
    if (node.primitive == Primitive::array)
      return graph.port_of(node).storage.addressed.has_value();
    return node.primitive == Primitive::scatter || node.primitive == Primitive::report ||
           node.primitive == Primitive::philox;
  });
}

int cost_of(const Graph& graph) {
  ptxgen::Builder trial("trial", ptxgen::kTargets.back(), 1);
  Lowering::Known known(graph.nodes().size());
  const Lowering lowering(trial, graph, {});
  for (NodeId id = 0; id < known.size(); ++id) {
    const Node& node = graph.nodes()[id];
    if (is_input(node.primitive) || !is_pointwise(node.primitive))
      known[id] = zero_of(trial, node.dtype);
    lowering.add(id, known);
  }
  int cost = 0;
  for (const ptxgen::Instruction& instruction : trial.body()) {
    // A branch is slow to compile, and a user's function could be anything.
    const ptxgen::Opcode opcode = instruction.opcode;
    cost += opcode == ptxgen::Opcode::call ? 50 : opcode == ptxgen::Opcode::if_ ? 20 : 1;
  }
  return cost;
}

}  // namespace ocblas::templates
