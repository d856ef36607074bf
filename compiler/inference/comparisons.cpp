// Each rule here turns two values into two terms of one type that lie in the same order, so that it
// serves all six comparisons.

#include "compiler/inference/comparisons.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/inference/scalar_terms.hpp"

namespace ocblas::compiler {
namespace {

using Sides = std::array<Term, 2>;

Term real_constant(Term beside, double value, DType dtype) {
  return beside.graph->constant(Number::from_real(value), dtype);
}

/// Returns the first real past the type's range, to which its greatest value may round.
double end_of(DType integer) { return static_cast<double>(range_of(integer).highest) + 1; }

/// Rounding keeps the order, so only a tie needs a second look, in the integer's type.
Sides integer_with_real(Term k, Term real) {
  const Term near = cast(k, real.dtype());
  if (digits_of(k.dtype()) <= digits_of(real.dtype())) return {near, real};
  const Term is_tie = near == real;
  const Term excess = cast(k - cast(real, k.dtype()), real.dtype());
  return {select(is_tie, select(real >= end_of(k.dtype()), -1, excess), near),
          select(is_tie, 0, real)};
}

/// The host finds the scalar's neighbour in the integer's type, and on which side of the scalar
/// that lies. The kernel then needs no wider type.
Sides integer_with_scalar(Term k, const Typed& scalar) {
  const DType dtype = k.dtype();
  const Term s = scalar.term;
  const Term one = select(s == s, 1, real_constant(s, NAN, DType::f64));
  const Term minus_one = apply(Primitive::neg, {one});
  const Term neighbour =
      cast(scalar.whole ? clamped(scalar, range_of(dtype)) : apply(Primitive::floor, {s}), dtype);
  const Term is_equal = scalar.whole ? fits(scalar, dtype)
                                     : both(cast(neighbour, DType::f64) == s, s < end_of(dtype));
  const Term is_above = scalar.whole ? s < 0 : cast(neighbour, DType::f64) > s;
  const Term at_neighbour = cast(select(is_equal, 0, select(is_above, one, minus_one)), DType::f32);
  const Term elsewhere = select(k < neighbour, cast(minus_one, DType::f32), cast(one, DType::f32));
  return {select(k == neighbour, at_neighbour, elsewhere), real_constant(k, 0, DType::f32)};
}

/// Returns the value as a 16-bit type would hold it, unless that overflows.
Term as_if_stored(const Typed& x, DType half) {
  const Term carried = rounded(x, DType::f32);
  const Graph& graph = *x.term.graph;
  const Node& node = graph.nodes()[carried.node];
  if (node.primitive == Primitive::cast && graph.operand_dtype(node) == half) return carried;
  const Term stored = cast(rounded(x, half), DType::f32);
  const Term is_finite = both(stored > -HUGE_VAL, stored < HUGE_VAL);
  return select(is_finite, stored, carried);
}

/// `b` is not an integer tensor unless `a` is.
Sides comparable(const Typed& a, const Typed& b) {
  const DType dtype = common_type(std::array{a, b});
  const auto both_as = [&](DType own) { return Sides{rounded(a, own), rounded(b, own)}; };
  if (!a.is_integer() || !a.dtype) {
    if (!a.dtype && !b.dtype) return both_as(DType::f64);
    if (kNarrowFloatTypes.has(dtype) && (a.is_scalar || b.is_scalar))
      return {as_if_stored(a, dtype), as_if_stored(b, dtype)};
    return both_as(computed_dtype(dtype));
  }
  if (b.is_integer() && (b.dtype || is_known_to_fit(b, dtype))) return both_as(dtype);
  if (b.whole && is_plain(b) && !b.whole->constant()) return both_as(DType::i64);
  const Term k = a.is_bool() ? cast(a.term, DType::u8) : a.term;
  return b.is_untyped_scalar() ? integer_with_scalar(k, b) : integer_with_real(k, b.term);
}

/// Makes an untyped integer and an untyped real comparable.
Sides comparable_scalars(const Typed& integer, const Typed& real) {
  const auto [left, right] = integer_with_real(integer.whole.value(), real.term);
  const Term is_exact = fits(integer, DType::i64);
  return {select(is_exact, left, integer.term), select(is_exact, right, real.term)};
}

}  // namespace

Typed compare(const Operation& operation, std::span<const Typed> x) {
  const bool are_scalars = are_untyped_scalars(x);
  if (are_scalars && x[0].is_integer() == x[1].is_integer()) return of_scalars(operation, x);
  const size_t first = x[1].is_integer() && (are_scalars || x[1].dtype) ? 1 : 0;
  Sides sides = (are_scalars ? comparable_scalars : comparable)(x[first], x[1 - first]);
  if (first == 1) std::swap(sides[0], sides[1]);
  const Term truth = operation.define(sides);
  return are_scalars ? truth_scalar(truth) : with_type(truth);
}

Typed logical(Primitive primitive, std::span<const Typed> x) {
  const Term first = rounded(x[0], DType::boolean);
  const Term truth = x.size() == 1 ? apply(primitive, {first})
                                   : apply(primitive, {first, rounded(x[1], DType::boolean)});
  return are_untyped_scalars(x) ? truth_scalar(truth) : with_type(truth);
}

}  // namespace ocblas::compiler
