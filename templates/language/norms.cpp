// A row's squares could leave the range of its type, so the reducer scales the row by a power of
// two that brings its largest element near 2^20. That is exact, and the results here undo it.

#include "templates/language/norms.hpp"

namespace ocblas::templates::language {
namespace {

using Arguments = std::span<const Typed>;
using P = Primitive;

/// 1 / x, for a power of two, by negating its exponent.
Term inverse_of_power(Term x) {
  Graph& graph = *x.graph;
  const bool is_f32 = x.dtype() == DType::f32;
  const Term bits = graph.apply(P::reinterpret, is_f32 ? DType::i32 : DType::i64, {x});
  return graph.apply(P::reinterpret, x.dtype(), {(is_f32 ? 0x7Fp24 : 0x7FEp52) - bits});
}

/// A norm's row and its eps, in the type that the work is done in.
struct Operands {
  Operands(const Typed& row, const Typed& given_eps)
      : x(given_eps.dtype == DType::f64 ? rounded(row, DType::f64) : as_real(row).term),
        eps(rounded(given_eps, x.dtype())) {
    if (row.is_float() || given_eps.is_float()) dtype = common_type(std::array{row, given_eps});
  }

  Typed result(Term term) const {
    return {dtype ? cast(term, computed_dtype(*dtype)) : term, dtype};
  }

  Term x;
  Term eps;
  std::optional<DType> dtype;
};

/// An element is normalised by multiplying it by `scale`, and then by `factor`.
struct Factors {
  Term scale;
  Term factor;
};

/// `mean_square` is of the row times `scale`.
Factors factors_of(Term mean_square, Term scale, Term eps) {
  const bool is_f32 = eps.dtype() == DType::f32;
  const Term scaled_eps = eps * scale * scale;
  const Term sum = mean_square + scaled_eps;
  // The scale of a huge row makes eps underflow, and a constant row must still give 0.
  const Term positive = select(eps > 0, max(sum, is_f32 ? 0x1p-120 : 0x1p-1000), sum);
  // That of a tiny row makes it overflow. The squares count for nothing there, and a fixed scale
  // is enough to keep the digits of subnormal elements.
  const Term is_tiny = scaled_eps > 0x1p110;
  const double lift = is_f32 ? 0x1p40 : 0x1p80;
  const Term inverse_root = apply(P::rsqrt, {select(is_tiny, eps, positive)});
  return {select(is_tiny, lift, scale), select(is_tiny, inverse_root * (1 / lift), inverse_root)};
}

}  // namespace

Typed variance(Promotion& /*promotion*/, Arguments arguments, const Along& along) {
  const Typed x = as_real(arguments[0]);
  const Term scaled = reduce(P::var, x.term, along);
  if (arguments[0].is_untyped_scalar()) return real_scalar(scaled);
  const Term unit = inverse_of_power(reduce(P::moment_scale, x.term, along));
  return {scaled * unit * unit, x.dtype};
}

Typed rms_norm(Promotion& promotion, Arguments arguments, const Along& along) {
  const Operands row(arguments[0], arguments[2]);
  const Term mean_square = reduce(P::mean_square, row.x, along);
  const auto [scale, factor] =
      factors_of(mean_square, reduce(P::square_scale, row.x, along), row.eps);
  return promotion.apply(*find_operation("mul"),
                         std::array{row.result(row.x * scale * factor), arguments[1]});
}

Typed layer_norm(Promotion& promotion, Arguments arguments, const Along& along) {
  const Operands row(arguments[0], arguments[3]);
  const Term row_scale = reduce(P::moment_scale, row.x, along);
  const auto [scale, factor] = factors_of(reduce(P::var, row.x, along), row_scale, row.eps);
  const Term rescale = scale * inverse_of_power(row_scale);
  const Term high = reduce(P::mean_high, row.x, along) * rescale;
  const Term low = reduce(P::mean_low, row.x, along) * rescale;
  const Term centred = apply(P::fma, {row.x, scale, apply(P::neg, {high})}) - low;
  return promotion.apply(*find_operation("fma"),
                         std::array{row.result(centred * factor), arguments[1], arguments[2]});
}

}  // namespace ocblas::templates::language
