#include "compiler/inference/reductions.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>

#include "graph/reduce.hpp"

namespace ocblas::compiler {
namespace {

using Arguments = std::span<const Typed>;
using P = Primitive;

/// An integer becomes an untyped real.
Typed as_real(const Typed& x) { return x.is_float() ? x : Typed{rounded(x, DType::f64)}; }

/// Widens a narrow value or a bool to i32, since registers hold nothing narrower.
Term as_word(Term x) {
  return info_of(x.dtype()).is_narrow() || x.dtype() == DType::boolean ? cast(x, DType::i32) : x;
}

Typed sum(Promotion& /*promotion*/, Arguments arguments, const Domain& domain) {
  const Typed& x = arguments[0];
  if (x.is_untyped_scalar()) return x;
  return x.is_integer() ? with_type(reduce(P::sum, cast(x.term, DType::i64), domain))
                        : Typed{reduce(P::sum, x.term, domain), x.dtype};
}

template <Primitive kPrimitive>
Typed extreme(Promotion& /*promotion*/, Arguments arguments, const Domain& domain) {
  const Typed& x = arguments[0];
  if (x.is_untyped_scalar()) return x;
  return {.term = cast(reduce(kPrimitive, as_word(x.term), domain), x.term.dtype()),
          .dtype = x.dtype,
          .is_truth = x.is_truth};
}

template <Primitive kPrimitive>
Typed position(Promotion& /*promotion*/, Arguments arguments, const Domain& domain) {
  return with_type(reduce(kPrimitive, DType::i64, as_word(arguments[0].term), domain));
}

template <bool kIsAll>
Typed quantified(Promotion& /*promotion*/, Arguments arguments, const Domain& domain) {
  const Term x = cast(rounded(arguments[0], DType::boolean), DType::i32);
  const Term result = domain.has_empty_rows()
                          ? x.graph->constant(Number::from_whole(kIsAll ? 1 : 0), DType::i32)
                          : reduce(kIsAll ? P::smallest : P::largest, x, domain);
  return with_type(cast(result, DType::boolean));
}

Typed logsumexp(Promotion& /*promotion*/, Arguments arguments, const Domain& domain) {
  const Typed x = as_real(arguments[0]);
  if (domain.has_empty_rows())
    return {x.term.graph->constant(Number::from_real(-HUGE_VAL), x.term.dtype()), x.dtype};
  const Term peak = reduce(P::largest, x.term, domain);
  const Term others = reduce(P::sum_less_one, apply(P::exp, {x.term - peak}), domain);
  return {select(apply(P::abs, {peak}) < HUGE_VAL, peak + apply(P::log1p, {others}), peak),
          x.dtype};
}

Typed mean(Promotion& /*promotion*/, Arguments arguments, const Domain& domain) {
  const Typed& x = arguments[0];
  if (x.is_untyped_scalar()) return real_scalar(rounded(x, DType::f64));
  // Narrow integers add up exactly in i64, and no integers overflow f64.
  if (x.is_integer()) {
    const DType summed = x.dtype == DType::i64 ? DType::f64 : DType::i64;
    return {reduce(P::mean, DType::f64, cast(x.term, summed), domain)};
  }
  const Term plain = reduce(P::mean, x.term, domain);
  if (plain.node == x.term.node) return x;
  // Where the sum overflows, that of the elements over 2^64 does not. Its rounding could still
  // carry a finite mean past the greatest float.
  const double greatest = x.term.dtype() == DType::f32 ? FLT_MAX : DBL_MAX;
  const Term small = reduce(P::mean, x.term * 0x1p-64, domain);
  const Term restored = select(apply(P::abs, {small}) < HUGE_VAL,
                               min(max(small * 0x1p64, -greatest), greatest), small);
  return {select(apply(P::abs, {plain}) < HUGE_VAL, plain, restored), x.dtype};
}

Typed variance(Promotion& /*promotion*/, Arguments arguments, const Domain& domain) {
  const Typed x = as_real(arguments[0]);
  const Term scaled = reduce(P::var, x.term, domain);
  if (arguments[0].is_untyped_scalar()) return real_scalar(scaled);
  const Term unit = inverse_of_power(reduce(P::moment_scale, x.term, domain));
  return {scaled * unit * unit, x.dtype};
}

Term composite(Primitive primitive, std::initializer_list<Term> x, const Domain& domain) {
  const Term row = *x.begin();
  return row.graph->apply(primitive, row.dtype(), x, Domain{domain.shape.trimmed(), domain.axes});
}

template <Primitive kPrimitive>
Typed exponential(Promotion& /*promotion*/, Arguments arguments, const Domain& domain) {
  const Typed x = as_real(arguments[0]);
  return {composite(kPrimitive, {x.term}, domain), x.dtype};
}

/// Returns a norm before its weights. It is computed in f64 if the row or eps is.
Typed unweighted(Primitive primitive, const Typed& row, const Typed& eps, const Domain& domain) {
  const Term x = eps.dtype == DType::f64 ? rounded(row, DType::f64) : as_real(row).term;
  const Term result = composite(primitive, {x, rounded(eps, x.dtype())}, domain);
  if (!row.is_float() && !eps.is_float()) return {result};
  if (row.dtype && kFp8Types.has(*row.dtype) && !eps.is_float()) return {result, row.dtype};
  const DType dtype = common_type(std::array{row, eps});
  return {cast(result, computed_dtype(dtype)), dtype};
}

Typed rms_norm(Promotion& promotion, Arguments x, const Domain& domain) {
  return promotion.apply(*find_operation("mul"),
                         std::array{unweighted(P::normalize, x[0], x[2], domain), x[1]});
}

Typed layer_norm(Promotion& promotion, Arguments x, const Domain& domain) {
  return promotion.apply(*find_operation("fma"),
                         std::array{unweighted(P::standardize, x[0], x[3], domain), x[1], x[2]});
}

constexpr auto kReductions = std::to_array<Reduction>({
    {"sum", "x", 1, sum, "the sum"},
    {"mean", "x", 1, mean, "the mean"},
    {"var", "x", 1, variance, "the variance, which divides by n"},
    {"max", "x", 1, extreme<P::largest>, "the largest element; NaN wins"},
    {"min", "x", 1, extreme<P::smallest>, "the smallest element; NaN wins"},
    {"argmax", "x", 1, position<P::argmax>,
     "the index of the first largest element, or of the first NaN"},
    {"argmin", "x", 1, position<P::argmin>,
     "the index of the first smallest element, or of the first NaN"},
    {"any", "x", 1, quantified<false>, "whether any element is not zero"},
    {"all", "x", 1, quantified<true>, "whether no element is zero"},
    {"logsumexp", "x", 1, logsumexp, "log(sum(exp(x))), which overflows only if its result does"},
    {"softmax", "x", 1, exponential<P::softmax>, "exp(x) / sum(exp(x))", true},
    {"log_softmax", "x", 1, exponential<P::log_softmax>, "x - log(sum(exp(x)))", true},
    {"rms_norm", "x, w, eps", 3, rms_norm, "x / sqrt(mean(x * x) + eps) * w", true},
    {"layer_norm", "x, w, b, eps", 4, layer_norm, "(x - mean(x)) / sqrt(var(x) + eps) * w + b",
     true},
});

}  // namespace

bool moves_an_axis(const Shape& shape, AxisSet axes) {
  return axes != 0 && shape.long_axes() >> std::countr_zero(axes) != 0;
}

Typed without_axes(const Typed& result, const Domain& domain) {
  const Term x = result.term;
  if (x.constant() || !moves_an_axis(domain.shape.reduced_along(domain.axes), domain.axes))
    return result;
  return {.term = x.graph->apply(P::drop_axes, x.dtype(), {x}, DroppedAxes{domain.axes}),
          .dtype = result.dtype,
          .is_truth = result.is_truth};
}

std::span<const Reduction> all_reductions() { return kReductions; }

const Reduction* find_reduction(std::string_view name) {
  const auto* found = std::ranges::find(kReductions, name, &Reduction::name);
  return found == kReductions.end() ? nullptr : found;
}

}  // namespace ocblas::compiler
