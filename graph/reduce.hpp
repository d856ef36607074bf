#pragma once

#include "graph/graph.hpp"

namespace ocblas::graph {

/// Reduces a term over a domain. A row of one element needs no reduction node, and neither does a
/// sum of nothing.
Term reduce(Primitive primitive, DType result, Term x, const Domain& domain);

/// The result has the type of `x`.
Term reduce(Primitive primitive, Term x, const Domain& domain);

/// Returns 1 / x for a power of two, such as a reduction's scale.
Term inverse_of_power(Term x);

}  // namespace ocblas::graph
