#include "templates/source/expand.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "graph/extract.hpp"
#include "graph/rewrite.hpp"
#include "templates/source/formulas.hpp"

namespace ocblas::templates::source {
namespace {

using P = Primitive;
using Terms = std::span<const Term>;

/// This returns what replaces a node with these operands, or nothing if the node stays.
using Expansion = std::function<std::optional<Term>(const Node&, Terms)>;

Graph expanded(const Graph& graph, const Expansion& expansion) {
  Graph result;
  rewrite(graph, result, [&](NodeId id, Terms operands) {
    return operands.empty() ? std::nullopt : expansion(graph.nodes()[id], operands);
  });
  // C++ compilers evaluate a formula's arguments in different orders, which this undoes.
  return extract(result, result.outputs());
}

Term constant(Term beside, double value, DType dtype) {
  return beside.graph->constant(cast(Number::from_real(value), DType::f64, dtype), dtype);
}

/// Returns the larger or the smaller operand, with -0 below +0.
Term extreme(bool larger, bool nan_wins, Term a, Term b) {
  if (a.constant()) std::swap(a, b);
  const Term a_wins = larger ? a > b : a < b;
  if (!kFloatTypes.has(a.dtype())) return select(a_wins, a, b);

  // Most constants win a tie, and need no test for NaN.
  const double known = b.constant() ? b.constant()->real() : std::nan("");
  if (!std::isnan(known) && (known != 0 || std::signbit(known) != larger)) {
    return nan_wins ? select(larger ? a <= b : a >= b, b, a) : select(a_wins, a, b);
  }
  const Term wins_tie = both(a == b, has_sign_bit(larger ? b : a));
  return select(either(either(a_wins, wins_tie), nan_wins ? a != a : b != b), a, b);
}

Term divide_integers(Term a, Term b) {
  const Term is_minus_one =
      range_of(a.dtype()).lowest == 0 ? constant(a, 0, DType::boolean) : b == -1;
  const Term quotient = a / select(either(b == 0, is_minus_one), 1, b);
  return select(b == 0, 0, select(is_minus_one, 0 - a, quotient));
}

Term shift(Primitive direction, Term x, Term count) {
  const int width = 8 * bytes_of(x.dtype());
  const Term is_inside = both(count >= 0, count < width);
  const Term shifted = apply(direction, {x, select(is_inside, count, 0)});
  if (direction == P::shift_left) return select(is_inside, shifted, 0);
  return select(is_inside, shifted, select(x < 0, -1, constant(x, 0, x.dtype())));
}

Term saturate(Term x, DType integer) {
  const auto lowest = static_cast<double>(range_of(integer).lowest);
  const auto highest = static_cast<double>(range_of(integer).highest);
  const Term inside = cast(select(both(x > lowest, x < highest), x, 0), integer);
  return select(x >= highest, highest, select(x <= lowest, lowest, inside));
}

/// Returns the odd one of the two f32 around an inexact x. That then rounds to 16 bits as x would.
Term to_f32_rounded_to_odd(Term x) {
  const Term nearest = cast(x, DType::f32);
  const Term back =
      x.dtype() == DType::f64 ? cast(nearest, x.dtype()) : saturate(nearest, x.dtype());
  const Term bits = x.graph->apply(P::reinterpret, DType::i32, {nearest});
  const Term upward = select(x > back, 1, select(x < back, -1, constant(x, 0, DType::i32)));
  const Term other = select(x < 0, bits - upward, bits + upward);
  return x.graph->apply(P::reinterpret, DType::f32, {select(bits / 2 * 2 == bits, other, bits)});
}

Term plain_cast(Term value, DType to) {
  const Term x = cast(value, computed_dtype(value.dtype()));
  const DType from = x.dtype();
  if (to == DType::boolean) return x != 0;
  if (from == DType::boolean) return select(x, constant(x, 1, to), 0);
  if (kFloatTypes.has(from) && kIntegerTypes.has(to)) return saturate(x, to);
  if (!kNarrowFloatTypes.has(to)) return cast(x, to);
  // An integer that f32 must round is past f16's range.
  const bool may_round_twice =
      from == DType::f64 || (to == DType::bf16 && (from == DType::i32 || from == DType::i64));
  return cast(may_round_twice ? to_f32_rounded_to_odd(x) : cast(x, DType::f32), to);
}

/// Spells out what the languages leave undefined, or define otherwise than ocblas does.
std::optional<Term> with_edges_spelled_out(const Node& node, Terms x) {
  switch (node.primitive) {
    case P::cast: return plain_cast(x[0], node.dtype);
    case P::max: return extreme(true, true, x[0], x[1]);
    case P::min: return extreme(false, true, x[0], x[1]);
    case P::fmax: return extreme(true, false, x[0], x[1]);
    case P::fmin: return extreme(false, false, x[0], x[1]);
    default: break;
  }
  if (!kIntegerTypes.has(node.dtype)) return std::nullopt;
  switch (node.primitive) {
    case P::neg: return 0 - x[0];
    case P::abs: return select(x[0] < 0, 0 - x[0], x[0]);
    case P::div: return divide_integers(x[0], x[1]);
    case P::shift_left:
    case P::shift_right: return shift(node.primitive, x[0], x[1]);
    default: return std::nullopt;
  }
}

/// Works out narrow arithmetic on constants, which a graph leaves alone. WGSL refuses a constant
/// expression that overflows or gives NaN.
std::optional<Term> with_constants_folded(const Node& node, Terms x) {
  if (node.primitive == P::select && x[2].constant()) return x[x[2].constant()->bits != 0 ? 0 : 1];
  const DType wide = kFloatTypes.has(node.dtype) ? DType::f64 : DType::i64;
  if (class_of(node.primitive) != PrimitiveClass::arithmetic) return std::nullopt;
  std::vector<Number> values;
  for (const Term operand : x) {
    if (!operand.constant()) return std::nullopt;
    values.push_back(*operand.constant());
  }
  const Number value = evaluate(node.primitive, wide, wide, values);
  return x[0].graph->constant(cast(value, wide, node.dtype), node.dtype);
}

}  // namespace

Graph expand(const Graph& graph, std::span<const Primitive> lacking) {
  const Expansion activations = [](const Node& node, Terms x) {
    return over_c_functions(node.primitive, x);
  };
  const Expansion functions = [&](const Node& node, Terms x) -> std::optional<Term> {
    if (std::ranges::find(lacking, node.primitive) == lacking.end()) return std::nullopt;
    return over_shader_functions(node.primitive, x);
  };
  // Each rule may produce primitives that the later rules expand.
  Graph result = expanded(graph, activations);
  result = expanded(result, functions);
  result = expanded(result, with_edges_spelled_out);
  return expanded(result, with_constants_folded);
}

}  // namespace ocblas::templates::source
