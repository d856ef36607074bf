#include "compiler/passes/decompose.hpp"

#include "graph/reduce.hpp"
#include "graph/rewrite.hpp"

namespace ocblas::compiler {
namespace {

using P = Primitive;

Term softmax(Term x, const Domain& domain) {
  const Term weight = apply(P::exp, {x - reduce(P::largest, x, domain)});
  return weight * (1 / reduce(P::sum, weight, domain));
}

Term log_softmax(Term x, const Domain& domain) {
  const Term shifted = x - reduce(P::largest, x, domain);
  const Term others = reduce(P::sum_less_one, apply(P::exp, {shifted}), domain);
  return shifted - apply(P::log1p, {others});
}

/// An element is normalised by multiplying it by `scale`, and then by `factor`.
struct Factors {
  Term scale;
  Term factor;
};

/// A row's squares could leave the range of its type, so `mean_square` is of the row times `scale`,
/// a power of two that brings its largest element near 2^20. That is exact, and this undoes it.
Factors factors_of(Term mean_square, Term scale, Term eps) {
  const bool is_f32 = eps.dtype() == DType::f32;
  const Term scaled_eps = eps * scale * scale;
  const Term sum = mean_square + scaled_eps;
  // The scale of a huge row makes eps underflow, and a constant row must still give 0.
  const Term positive = select(eps > 0, max(sum, is_f32 ? 0x1p-120 : 0x1p-1000), sum);
  // The scale of a tiny row makes eps overflow. The squares count for nothing there, and a fixed
  // scale is enough to keep the digits of subnormal elements.
  const Term is_tiny = scaled_eps > 0x1p110;
  const double lift = is_f32 ? 0x1p40 : 0x1p80;
  const Term inverse_root = apply(P::rsqrt, {select(is_tiny, eps, positive)});
  return {select(is_tiny, lift, scale), select(is_tiny, inverse_root * (1 / lift), inverse_root)};
}

Term normalize(Term x, Term eps, const Domain& domain) {
  const Term mean_square = reduce(P::mean_square, x, domain);
  const auto [scale, factor] = factors_of(mean_square, reduce(P::square_scale, x, domain), eps);
  return x * scale * factor;
}

Term standardize(Term x, Term eps, const Domain& domain) {
  const Term row_scale = reduce(P::moment_scale, x, domain);
  const auto [scale, factor] = factors_of(reduce(P::var, x, domain), row_scale, eps);
  const Term rescale = scale * inverse_of_power(row_scale);
  const Term high = reduce(P::mean_high, x, domain) * rescale;
  const Term low = reduce(P::mean_low, x, domain) * rescale;
  return (apply(P::fma, {x, scale, apply(P::neg, {high})}) - low) * factor;
}

std::optional<Term> decomposed(const Node& node, std::span<const Term> x) {
  const auto* domain = std::get_if<Domain>(&node.payload);
  switch (node.primitive) {
    case P::softmax: return softmax(x[0], *domain);
    case P::log_softmax: return log_softmax(x[0], *domain);
    case P::normalize: return normalize(x[0], x[1], *domain);
    case P::standardize: return standardize(x[0], x[1], *domain);
    default: return std::nullopt;
  }
}

}  // namespace

void decompose(TypedGraph& typed) {
  const auto is_composite = [](const Node& node) {
    return class_of(node.primitive) == PrimitiveClass::composite;
  };
  if (std::ranges::none_of(typed.graph.nodes(), is_composite)) return;
  Graph result;
  typed.conditions.renumber(rewrite(typed.graph, result, [&](NodeId id, std::span<const Term> x) {
    return decomposed(typed.graph.nodes()[id], x);
  }));
  typed.graph = std::move(result);
}

}  // namespace ocblas::compiler
