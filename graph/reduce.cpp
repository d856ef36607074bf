#include "graph/reduce.hpp"

#include <cmath>

namespace ocblas::graph {
namespace {

using P = Primitive;

Term constant_like(Term x, double value, DType dtype) {
  return x.graph->constant(cast(Number::from_real(value), DType::f64, dtype), dtype);
}

/// Returns what a reduction gives for a row that is just `x`.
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

}  // namespace

Term reduce(Primitive primitive, DType result, Term x, const Domain& domain) {
  if (domain.has_empty_rows() && !has_trait(primitive, kNeedsElements))
    return constant_like(x, primitive == P::sum ? 0 : NAN, result);
  const auto axes = static_cast<AxisSet>(domain.axes & domain.shape.long_axes());
  if (axes == 0) return of_one_element(primitive, result, x);
  return x.graph->apply(primitive, result, {x}, Domain{domain.shape.trimmed(), axes});
}

Term reduce(Primitive primitive, Term x, const Domain& domain) {
  return reduce(primitive, x.dtype(), x, domain);
}

// Negating the exponent is exact, and needs no division.
Term inverse_of_power(Term x) {
  Graph& graph = *x.graph;
  const bool is_f32 = x.dtype() == DType::f32;
  const Term bits = graph.apply(P::reinterpret, is_f32 ? DType::i32 : DType::i64, {x});
  return graph.apply(P::reinterpret, x.dtype(), {(is_f32 ? 0x7Fp24 : 0x7FEp52) - bits});
}

}  // namespace ocblas::graph
