#include "templates/language/reductions.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ocblas::templates::language {
namespace {

using Arguments = std::span<const Typed>;
using P = Primitive;

Term constant_like(Term x, double value, DType dtype) {
  return x.graph->constant(cast(Number::from_real(value), DType::f64, dtype), dtype);
}

/// Rows of one element need no kernel, nor do sums of nothing.
Term reduce(Primitive primitive, DType result, Term x, const Along& along) {
  const auto axes = static_cast<AxisSet>(along.axes & along.shape.long_axes());
  if (along.has_nothing() && primitive < P::largest)
    return constant_like(x, primitive == P::sum ? 0 : NAN, result);
  if (axes != 0)
    return x.graph->add(
        {primitive, result, {x.node}, std::bit_cast<Number>(along.shape.extents), axes});
  if (primitive >= P::argmax) return constant_like(x, 0, result);
  return primitive == P::var || primitive == P::mean_low ? apply(P::sub, {x, x}) : cast(x, result);
}

Term reduce(Primitive primitive, Term x, const Along& along) {
  return reduce(primitive, x.dtype(), x, along);
}

/// A scalar has no type until it is used, and here it has no partner.
Typed typed(const Typed& x) { return x.dtype ? x : with_type(x.whole.value_or(x.term)); }

bool is_float(const Typed& x) { return kFloatTypes.has(*x.dtype); }

Typed as_float(const Typed& x) {
  return is_float(typed(x)) ? typed(x) : with_type(rounded(x, DType::f32));
}

/// Registers hold nothing narrower.
Term as_word(Term x) { return bytes_of(x.dtype()) < 4 ? cast(x, DType::i32) : x; }

Typed sum(Promotion& /*promotion*/, Arguments arguments, const Along& along) {
  const Typed& x = arguments[0];
  if (!x.dtype) return x;
  return is_float(x) ? Typed{reduce(P::sum, x.term, along), x.dtype}
                     : with_type(reduce(P::sum, cast(x.term, DType::i64), along));
}

// Integers go through f64, since i64's sum could wrap and f32 would lose their differences.
template <Primitive kPrimitive>
Typed moment(Promotion& /*promotion*/, Arguments arguments, const Along& along) {
  const Typed& x = arguments[0];
  if (!x.dtype || is_float(x)) return {reduce(kPrimitive, x.term, along), x.dtype};
  if (kPrimitive == P::mean && x.dtype != DType::i64)
    return with_type(reduce(P::mean, DType::f32, cast(x.term, DType::i64), along));
  return with_type(cast(reduce(kPrimitive, cast(x.term, DType::f64), along), DType::f32));
}

template <Primitive kPrimitive>
Typed extreme(Promotion& /*promotion*/, Arguments arguments, const Along& along) {
  const Typed& x = arguments[0];
  if (!x.dtype) return x;
  return {cast(reduce(kPrimitive, as_word(x.term), along), x.term.dtype()), x.dtype};
}

template <Primitive kPrimitive>
Typed position(Promotion& /*promotion*/, Arguments arguments, const Along& along) {
  return with_type(reduce(kPrimitive, DType::i64, as_word(typed(arguments[0]).term), along));
}

Typed softmax(Promotion& /*promotion*/, Arguments arguments, const Along& along) {
  const Typed x = as_float(arguments[0]);
  const Term weight = apply(P::exp, {x.term - reduce(P::largest, x.term, along)});
  return {weight * (1 / reduce(P::sum, weight, along)), x.dtype};
}

Typed log_softmax(Promotion& /*promotion*/, Arguments arguments, const Along& along) {
  const Typed x = as_float(arguments[0]);
  const Term shifted = x.term - reduce(P::largest, x.term, along);
  return {shifted - apply(P::log, {reduce(P::sum, apply(P::exp, {shifted}), along)}), x.dtype};
}

Typed operate(Promotion& promotion, std::string_view name, std::initializer_list<Typed> x) {
  return promotion.apply(*find_operation(name), {x.begin(), x.size()});
}

Typed normalized(Promotion& promotion, const Typed& x, Term mean_square, const Typed& eps) {
  const Typed scale =
      operate(promotion, "rsqrt", {operate(promotion, "add", {{mean_square, x.dtype}, eps})});
  return operate(promotion, "mul", {x, scale});
}

Typed rms_norm(Promotion& promotion, Arguments arguments, const Along& along) {
  const Typed x = as_float(arguments[0]);
  const Term mean_square = reduce(P::mean, x.term * x.term, along);
  return operate(promotion, "mul",
                 {normalized(promotion, x, mean_square, arguments[2]), arguments[1]});
}

Typed layer_norm(Promotion& promotion, Arguments arguments, const Along& along) {
  const Typed x = as_float(arguments[0]);
  const Typed centred{
      x.term - reduce(P::mean_high, x.term, along) - reduce(P::mean_low, x.term, along), x.dtype};
  const Typed unit = normalized(promotion, centred, reduce(P::var, x.term, along), arguments[3]);
  return operate(promotion, "fma", {unit, arguments[1], arguments[2]});
}

constexpr auto kReductions = std::to_array<Reduction>({
    {"sum", "x", 1, sum},
    {"mean", "x", 1, moment<P::mean>},
    {"var", "x", 1, moment<P::var>},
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

std::span<const Reduction> all_reductions() { return kReductions; }

const Reduction* find_reduction(std::string_view name) {
  const auto* found = std::ranges::find(kReductions, name, &Reduction::name);
  return found == kReductions.end() ? nullptr : found;
}

}  // namespace ocblas::templates::language
