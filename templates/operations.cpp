#include "templates/operations.hpp"

#include <algorithm>
#include <cmath>

#include "templates/approximations.hpp"
#include "templates/passes.hpp"

namespace ocblas::templates {
namespace {

using X = std::span<const Term>;
using P = Primitive;

template <Primitive kPrimitive>
Term unary(X x) {
  return apply(kPrimitive, {x[0]});
}

template <Primitive kPrimitive>
Term binary(X x) {
  return apply(kPrimitive, {x[0], x[1]});
}

/// f(a) * b: a gated activation, or a gradient.
template <Primitive kPrimitive>
Term times_second(X x) {
  return unary<kPrimitive>(x) * x[1];
}

Term first(X x) { return x[0]; }

Term sign(X x) { return select(x[0] > 0, 1, select(x[0] < 0, -1, x[0])); }

// With no slope, the limit at -infinity is a zero, not 0 * infinity.
Term leaky_relu(X x) {
  return select(x[0] > 0, x[0], x[1] * select(x[1] == 0, max(x[0], -1), x[0]));
}

Term elu(X x) { return select(x[0] > 0, x[0], x[1] * unary<P::expm1>(x)); }

// x + 3 is exact near -3, where x / 6 + 1 / 2 would cancel.
Term hard_sigmoid(X x) { return min(max(x[0] + 3, 0), 6) * (1.0 / 6); }

Term hard_swish(X x) { return max(x[0], -3) * hard_sigmoid(x); }

/// The slope of a rectifier, which is NaN at NaN.
Term kink(Term x, TermOrNumber below) { return select(x > 0, 1, select(x <= 0, below, x)); }

// Adding -0 changes nothing, not even a zero's sign.
Term axpby(X x) {
  const Term second = x[3] * x[1];
  const Term sum = apply(P::fma, {x[2], x[0], select(x[3] == 0, -0.0, second)});
  return select(x[2] == 0, select(x[3] == 0, 0, second), sum);
}

Term close(X x) { return either(x[0] == x[1], apply(P::abs, {x[0] - x[1]}) <= x[2]); }

Term safe_div(X x) { return select(apply(P::abs, {x[1]}) > x[2], x[0] / x[1], 0); }

Term safe_log(X x) { return select(x[0] > x[1], unary<P::log>(x), -HUGE_VAL); }

Term safe_sqrt(X x) { return select(x[0] >= 0, unary<P::sqrt>(x), 0); }

constexpr Names kOne{"in"};
constexpr Names kTwo{"a", "b"};
constexpr Names kThree{"a", "b", "c"};
constexpr Names kGradient{"x", "dy"};
constexpr DTypeSet kReal = kFloatTypes;
constexpr DTypeSet kAny = kNumberTypes;

// clang-format off
constexpr auto kOperations = std::to_array<Operation>({
    {"relu", kOne, {}, kAny, [](X x) { return max(x[0], 0); }, "max(in, 0)"},
    {"gelu", kOne, {}, kReal, unary<P::gelu>, "GELU, the tanh form"},
    {"sigmoid", kOne, {}, kReal, unary<P::sigmoid>, "1 / (1 + exp(-in))"},
    {"silu", kOne, {}, kReal, unary<P::silu>, "in * sigmoid(in)"},
    {"tanh", kOne, {}, kReal, unary<P::tanh>, "hyperbolic tangent"},
    {"scale", kOne, {"alpha"}, kAny, binary<P::mul>, "alpha * in"},
    {"add", kTwo, {}, kAny, binary<P::add>, "a + b"},
    {"sub", kTwo, {}, kAny, binary<P::sub>, "a - b"},
    {"mul", kTwo, {}, kAny, binary<P::mul>, "a * b"},
    {"div", kTwo, {}, kAny, binary<P::div>, "a / b"},

    {"fill", {}, {"value"}, kAny, first, "value", ScalarRule::stored},
    {"cast", kOne, {}, kEveryType, first, "in, as another type", ScalarRule::any, true},
    {"neg", kOne, {}, kAny, unary<P::neg>, "-in"},
    {"abs", kOne, {}, kAny, unary<P::abs>, "absolute value"},
    {"sign", kOne, {}, kAny, sign, "1 or -1; a zero or NaN stays"},
    {"square", kOne, {}, kAny, [](X x) { return x[0] * x[0]; }, "in * in"},
    {"reciprocal", kOne, {}, kReal, [](X x) { return 1 / x[0]; }, "1 / in"},
    {"sqrt", kOne, {}, kReal, unary<P::sqrt>, "square root"},
    {"rsqrt", kOne, {}, kReal, unary<P::rsqrt>, "1 / sqrt(in)"},
    {"exp", kOne, {}, kReal, unary<P::exp>, "e to the power in"},
    {"exp2", kOne, {}, kReal, unary<P::exp2>, "2 to the power in"},
    {"expm1", kOne, {}, kReal, unary<P::expm1>, "exp(in) - 1"},
    {"log", kOne, {}, kReal, unary<P::log>, "natural logarithm"},
    {"log2", kOne, {}, kReal, unary<P::log2>, "logarithm to base 2"},
    {"log1p", kOne, {}, kReal, unary<P::log1p>, "log(1 + in)"},
    {"sin", kOne, {}, kReal, unary<P::sin>, "sine"},
    {"cos", kOne, {}, kReal, unary<P::cos>, "cosine"},
    {"tan", kOne, {}, kReal, unary<P::tan>, "tangent"},
    {"erf", kOne, {}, kReal, unary<P::erf>, "error function"},
    {"erfc", kOne, {}, kReal, unary<P::erfc>, "1 - erf(in)"},
    {"floor", kOne, {}, kReal, unary<P::floor>, "rounded down"},
    {"ceil", kOne, {}, kReal, unary<P::ceil>, "rounded up"},
    {"round", kOne, {}, kReal, unary<P::round>, "rounded to nearest, ties to even"},
    {"trunc", kOne, {}, kReal, unary<P::trunc>, "rounded toward zero"},
    {"add_scalar", kOne, {"alpha"}, kAny, binary<P::add>, "in + alpha"},
    {"pow_scalar", kOne, {"p"}, kReal, binary<P::pow>, "in to the power p"},
    {"powi", kOne, {"k"}, kReal, binary<P::powi>, "in to the whole power k", ScalarRule::i32},
    {"clamp", kOne, {"lo", "hi"}, kAny, [](X x) { return min(max(x[0], x[1]), x[2]); }, "min(max(in, lo), hi)", ScalarRule::ordered},

    {"gelu_erf", kOne, {}, kReal, unary<P::gelu_erf>, "GELU, the exact form"},
    {"leaky_relu", kOne, {"slope"}, kReal, leaky_relu, "in > 0 ? in : slope * in"},
    {"elu", kOne, {"alpha"}, kReal, elu, "in > 0 ? in : alpha * expm1(in)"},
    {"softplus", kOne, {}, kReal, unary<P::softplus>, "log(1 + exp(in))"},
    {"mish", kOne, {}, kReal, unary<P::mish>, "in * tanh(softplus(in))"},
    {"hard_sigmoid", kOne, {}, kReal, hard_sigmoid, "clamp(in / 6 + 1 / 2, 0, 1)"},
    {"hard_swish", kOne, {}, kReal, hard_swish, "in * hard_sigmoid(in)"},

    {"pow", kTwo, {}, kReal, binary<P::pow>, "a to the power b"},
    {"max", kTwo, {}, kAny, binary<P::max>, "the larger; NaN wins"},
    {"min", kTwo, {}, kAny, binary<P::min>, "the smaller; NaN wins"},
    {"fmax", kTwo, {}, kReal, binary<P::fmax>, "the larger; NaN loses"},
    {"fmin", kTwo, {}, kReal, binary<P::fmin>, "the smaller; NaN loses"},
    {"axpby", kTwo, {"alpha", "beta"}, kReal, axpby, "fma(alpha, a, beta * b); a coefficient of 0 leaves its array out"},
    {"swiglu", kTwo, {}, kReal, times_second<P::silu>, "silu(a) * b"},
    {"geglu", kTwo, {}, kReal, times_second<P::gelu>, "gelu(a) * b"},

    {"greater", kTwo, {}, kAny, [](X x) { return x[0] > x[1]; }, "a > b, as 1 or 0"},
    {"less", kTwo, {}, kAny, [](X x) { return x[0] < x[1]; }, "a < b, as 1 or 0"},
    {"greater_equal", kTwo, {}, kAny, [](X x) { return x[0] >= x[1]; }, "a >= b, as 1 or 0"},
    {"less_equal", kTwo, {}, kAny, [](X x) { return x[0] <= x[1]; }, "a <= b, as 1 or 0"},
    {"equal", kTwo, {}, kAny, [](X x) { return x[0] == x[1]; }, "a == b, as 1 or 0"},
    {"not_equal", kTwo, {}, kAny, [](X x) { return x[0] != x[1]; }, "a != b, as 1 or 0"},
    {"close", kTwo, {"tol"}, kReal, close, "a == b or abs(a - b) <= tol, as 1 or 0"},

    {"fma", kThree, {}, kReal, [](X x) { return apply(P::fma, {x[0], x[1], x[2]}); }, "a * b + c, fused"},
    {"where", kThree, {}, kAny, [](X x) { return select(x[0] != 0, x[1], x[2]); }, "a != 0 ? b : c"},

    {"safe_div", kTwo, {"eps"}, kReal, safe_div, "abs(b) > eps ? a / b : 0"},
    {"safe_log", kOne, {"eps"}, kReal, safe_log, "in > eps ? log(in) : -inf"},
    {"safe_sqrt", kOne, {}, kReal, safe_sqrt, "in >= 0 ? sqrt(in) : 0"},

    {"relu_backward", kGradient, {}, kReal, [](X x) { return kink(x[0], 0) * x[1]; }, "(x > 0 ? 1 : 0) * dy"},
    {"leaky_relu_backward", kGradient, {"slope"}, kReal, [](X x) { return kink(x[0], x[2]) * x[1]; }, "(x > 0 ? 1 : slope) * dy"},
    {"gelu_backward", kGradient, {}, kReal, times_second<P::gelu_slope>, "gelu'(x) * dy"},
    {"gelu_erf_backward", kGradient, {}, kReal, times_second<P::gelu_erf_slope>, "gelu_erf'(x) * dy"},
    {"silu_backward", kGradient, {}, kReal, times_second<P::silu_slope>, "silu'(x) * dy"},
    {"sigmoid_backward", kGradient, {}, kReal, times_second<P::sigmoid_slope>, "sigmoid'(x) * dy"},
    {"tanh_backward", kGradient, {}, kReal, times_second<P::tanh_slope>, "tanh'(x) * dy"},
});
// clang-format on

}  // namespace

std::span<const Operation> all_operations() { return kOperations; }

const Operation* find_operation(std::string_view name) {
  const auto* found = std::find_if(kOperations.begin(), kOperations.end(),
                                   [&](const Operation& row) { return row.name == name; });
  return found == kOperations.end() ? nullptr : found;
}

Graph graph_of(const Operation& operation, DType dtype, DType result) {
  Graph graph;
  std::vector<Term> arguments;
  for (const std::string_view name : operation.arrays) {
    arguments.push_back(cast(graph.array(std::string(name), dtype), computed_dtype(dtype)));
  }
  for (const std::string_view name : operation.scalars) {
    arguments.push_back(
        graph.scalar(std::string(name), computed_dtype(operation.scalar_dtype(dtype))));
  }
  graph.store(std::string(kOutputName), cast(operation.define(arguments), result));
  allow_approximations(graph);
  return extract(graph, graph.outputs());
}

}  // namespace ocblas::templates
