#include "templates/language/reductions.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

#include "templates/language/norms.hpp"

namespace ocblas::templates::language {
namespace {

using Arguments = std::span<const Typed>;
using P = Primitive;
using language::reduce;

Term constant_like(Term x, double value, DType dtype) {
  return x.graph->constant(cast(Number::from_real(value), DType::f64, dtype), dtype);
}

/// What a reduction gives for a row that is just `x`.
Term of_one_element(Primitive primitive, DType result, Term x) {
  switch (primitive) {
    case P::argmax:
    case P::argmin: return constant_like(x, 0, result);
    case P::var:
    case P::mean_low: return x - x;
    case P::sum_less_one: return x - 1;
    case P::moment_scale: return constant_like(x, 1, result);
    case P::square_scale:
      return 0x1p20 / max(apply(P::abs, {x}), result == DType::f32 ? 0x1p-106 : 0x1p-1002);
    case P::mean_square: {
      const Term scaled = x * of_one_element(P::square_scale, result, x);
      return scaled * scaled;
    }
    default: return cast(x, result);
  }
}

Term reduce(Primitive primitive, DType result, Term x, const Along& along) {
  if (along.has_nothing() && primitive < P::largest)
    return constant_like(x, primitive == P::sum ? 0 : NAN, result);
  const auto axes = static_cast<AxisSet>(along.axes & along.shape.long_axes());
  if (axes == 0) return of_one_element(primitive, result, x);
  return x.graph->add(
      {primitive, result, {x.node}, std::bit_cast<Number>(along.shape.extents), axes});
}

/// Registers hold nothing narrower.
Term as_word(Term x) { return bytes_of(x.dtype()) < 4 ? cast(x, DType::i32) : x; }

Typed sum(Promotion& /*promotion*/, Arguments arguments, const Along& along) {
  const Typed& x = arguments[0];
  if (x.is_untyped_scalar()) return x;
  return x.is_integer() ? with_type(reduce(P::sum, cast(x.term, DType::i64), along))
                        : Typed{reduce(P::sum, x.term, along), x.dtype};
}

template <Primitive kPrimitive>
Typed extreme(Promotion& /*promotion*/, Arguments arguments, const Along& along) {
  const Typed& x = arguments[0];
  if (x.is_untyped_scalar()) return x;
  return {.term = cast(reduce(kPrimitive, as_word(x.term), along), x.term.dtype()),
          .dtype = x.dtype,
          .is_truth = x.is_truth};
}

template <Primitive kPrimitive>
Typed position(Promotion& /*promotion*/, Arguments arguments, const Along& along) {
  return with_type(reduce(kPrimitive, DType::i64, as_word(arguments[0].term), along));
}

Typed mean(Promotion& /*promotion*/, Arguments arguments, const Along& along) {
  const Typed& x = arguments[0];
  if (x.is_untyped_scalar()) return real_scalar(rounded(x, DType::f64));
  // Narrow integers add up exactly in i64, and no integers overflow f64.
  if (x.is_integer()) {
    const DType summed = x.dtype == DType::i64 ? DType::f64 : DType::i64;
    return {reduce(P::mean, DType::f64, cast(x.term, summed), along)};
  }
  const Term plain = reduce(P::mean, x.term, along);
  if (plain.node == x.term.node) return x;
  // Where the sum overflows, that of the elements over 2^64 does not. Its rounding could still
  // carry a finite mean past the greatest float.
  const double greatest = x.term.dtype() == DType::f32 ? FLT_MAX : DBL_MAX;
  const Term small = reduce(P::mean, x.term * 0x1p-64, along);
  const Term restored = select(apply(P::abs, {small}) < HUGE_VAL,
                               min(max(small * 0x1p64, -greatest), greatest), small);
  return {select(apply(P::abs, {plain}) < HUGE_VAL, plain, restored), x.dtype};
}

Typed softmax(Promotion& /*promotion*/, Arguments arguments, const Along& along) {
  const Typed x = as_real(arguments[0]);
  const Term weight = apply(P::exp, {x.term - reduce(P::largest, x.term, along)});
  return {weight * (1 / reduce(P::sum, weight, along)), x.dtype};
}

Typed log_softmax(Promotion& /*promotion*/, Arguments arguments, const Along& along) {
  const Typed x = as_real(arguments[0]);
  const Term shifted = x.term - reduce(P::largest, x.term, along);
  const Term others = reduce(P::sum_less_one, apply(P::exp, {shifted}), along);
  return {shifted - apply(P::log1p, {others}), x.dtype};
}

constexpr auto kReductions = std::to_array<Reduction>({
    {"sum", "x", 1, sum},
    {"mean", "x", 1, mean},
    {"var", "x", 1, variance},
    {"max", "x", 1, extreme<P::largest>},
    {"min", "x", 1, extreme<P::smallest>},
    {"argmax", "x", 1, position<P::argmax>},
    {"argmin", "x", 1, position<P::argmin>},
    {"softmax", "x", 1, softmax, true},
    {"log_softmax", "x", 1, log_softmax, true},
    {"rms_norm", "x, w, eps", 3, rms_norm, true},
    {"layer_norm", "x, w, b, eps", 4, layer_norm, true},
});

}  // namespace

Along Along::of(const Node& node) {
  const Shape shape{std::bit_cast<Shape::Extents>(node.constant)};
  return {{shape.extents, static_cast<uint8_t>(std::bit_width(shape.long_axes()))},
          static_cast<AxisSet>(node.position)};
}

Term reduce(Primitive primitive, Term x, const Along& along) {
  return reduce(primitive, x.dtype(), x, along);
}

Typed as_real(const Typed& x) { return x.is_float() ? x : Typed{rounded(x, DType::f64)}; }

std::span<const Reduction> all_reductions() { return kReductions; }

const Reduction* find_reduction(std::string_view name) {
  const auto* found = std::ranges::find(kReductions, name, &Reduction::name);
  return found == kReductions.end() ? nullptr : found;
}

}  // namespace ocblas::templates::language
