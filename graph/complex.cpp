#include "graph/complex.hpp"

#include <cmath>

#include "graph/graph.hpp"

namespace ocblas::graph {
namespace {

using P = Primitive;

Term abs(Term x) { return apply(P::abs, {x}); }
Term neg(Term x) { return apply(P::neg, {x}); }
Term fma(Term a, Term b, Term c) { return apply(P::fma, {a, b, c}); }

Term constant_like(Term x, double value) {
  return x.graph->constant(Number::from_real(value), x.dtype());
}

/// This says which sizes are too large or too small for a formula, and the powers of two that bring
/// them into its range.
struct Range {
  double highest;
  double down;
  double lowest;
  double up;
};

struct Scale {
  Term factor;
  Term inverse;
};

Scale scale_of(Term a, Term b, const Range& of_f32, const Range& of_f64) {
  const Range& range = a.dtype() == DType::f32 ? of_f32 : of_f64;
  const Term size = apply(P::fmax, {abs(a), abs(b)});
  const auto by_size = [&](double large, double small) {
    return select(size > range.highest, large,
                  select(size < range.lowest, small, constant_like(a, 1)));
  };
  return {by_size(range.down, range.up), by_size(1 / range.down, 1 / range.up)};
}

}  // namespace

Term Parts::imaginary_or_zero() const { return imaginary ? *imaginary : constant_like(real, 0); }

Parts parts_of(Term x) {
  if (!is_complex(x.dtype())) return {x};
  Graph& graph = *x.graph;
  if (const Node& node = graph.nodes()[x.node]; node.primitive == P::complex)
    return {{&graph, node.operands[0]}, Term{&graph, node.operands[1]}};
  const DType part = real_dtype(x.dtype());
  return {graph.apply(P::real, part, {x}), graph.apply(P::imag, part, {x})};
}

// The parts of an array make that array again, which a product then reads in place.
Term joined(const Parts& x) {
  Graph& graph = *x.real.graph;
  const Term imaginary = x.imaginary_or_zero();
  const Node& first = graph.nodes()[x.real.node];
  const Node& second = graph.nodes()[imaginary.node];
  if (first.primitive == P::real && second.primitive == P::imag &&
      first.operands == second.operands)
    return {&graph, first.operands[0]};
  return graph.apply(P::complex, complex_dtype(x.real.dtype()), {x.real, imaginary});
}

Parts negated(const Parts& x) {
  return {neg(x.real), x.imaginary ? std::optional(neg(*x.imaginary)) : std::nullopt};
}

Parts sum_of(const Parts& a, const Parts& b) {
  if (a.imaginary && b.imaginary) return {a.real + b.real, *a.imaginary + *b.imaginary};
  return {a.real + b.real, a.imaginary ? a.imaginary : b.imaginary};
}

Parts product_of(const Parts& a, const Parts& b, const std::optional<Parts>& c) {
  std::optional<Term> real = c ? std::optional(c->real) : std::nullopt;
  std::optional<Term> imaginary = c ? c->imaginary : std::nullopt;
  const auto add = [](std::optional<Term>& sum, Term x, Term y) {
    sum = sum ? fma(x, y, *sum) : x * y;
  };
  if (a.imaginary && b.imaginary) add(real, neg(*a.imaginary), *b.imaginary);
  if (a.imaginary) add(imaginary, *a.imaginary, b.real);
  add(real, a.real, b.real);
  if (b.imaginary) add(imaginary, a.real, *b.imaginary);
  return {real.value(), imaginary};
}

// This is Smith's method, which divides through by the divisor's larger part. Scaling keeps its
// sums from overflowing, and the digits of subnormal operands.
Parts quotient_of(const Parts& a, const Parts& b) {
  const Term a_imaginary = a.imaginary_or_zero();
  if (!b.imaginary) return {a.real / b.real, a_imaginary / b.real};
  constexpr Range kOfF32{0x1p126, 0.5, 0x1p-100, 0x1p50};
  constexpr Range kOfF64{0x1p1022, 0.5, 0x1p-960, 0x1p120};
  const Scale above = scale_of(a.real, a_imaginary, kOfF32, kOfF64);
  const Scale below = scale_of(b.real, *b.imaginary, kOfF32, kOfF64);

  // Where the imaginary part is the larger, both operands are multiplied by -i.
  const Term is_turned = abs(b.real) < abs(*b.imaginary);
  const Term major = select(is_turned, *b.imaginary, b.real) * below.factor;
  const Term minor = select(is_turned, neg(b.real), *b.imaginary) * below.factor;
  const Term x = select(is_turned, a_imaginary, a.real) * above.factor;
  const Term y = select(is_turned, neg(a.real), a_imaginary) * above.factor;
  // A divisor of 0 then gives infinities, as a real one does.
  const Term ratio = minor / select(major == 0, 1, major);
  const Term divisor = fma(minor, ratio, major);
  const Term unscale = below.factor * above.inverse;
  return {fma(y, ratio, x) / divisor * unscale, fma(neg(x), ratio, y) / divisor * unscale};
}

Term magnitude_of(const Parts& x) {
  const Term imaginary = x.imaginary_or_zero();
  const Scale scale = scale_of(x.real, imaginary, {0x1p60, 0x1p-68, 0x1p-50, 0x1p100},
                               {0x1p500, 0x1p-524, 0x1p-450, 0x1p700});
  const Term a = x.real * scale.factor;
  const Term b = imaginary * scale.factor;
  const Term root = apply(P::sqrt, {fma(a, a, b * b)}) * scale.inverse;
  // An infinite part wins over a NaN, as in hypot.
  return select(apply(P::fmax, {abs(x.real), abs(imaginary)}) == HUGE_VAL, HUGE_VAL, root);
}

Parts exponential_of(const Parts& x) {
  const Term given = x.imaginary_or_zero();
  // Nothing is left of the size at minus infinity, whatever the angle.
  const Term angle = select(both(x.real == -HUGE_VAL, given - given != 0), 0, given);
  // A part can be finite where the size is not, so that is applied in two halves.
  const Term is_large = x.real > (x.real.dtype() == DType::f32 ? 88 : 709);
  const Term first = apply(P::exp, {select(is_large, x.real * 0.5, x.real)});
  const Term second = select(is_large, first, 1);
  return {first * apply(P::cos, {angle}) * second,
          select(angle == 0, angle, first * apply(P::sin, {angle}) * second)};
}

}  // namespace ocblas::graph
