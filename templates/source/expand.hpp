#pragma once

#include <span>

#include "templates/common/vocabulary.hpp"

namespace ocblas::templates::source {

/// Returns the same computation, using only what all the languages define alike. In the result:
/// - there is no activation, `powi`, minimum, maximum or `lacking` function;
/// - integers have no `neg` or `abs`, and are never divided by 0 or -1 or shifted by a count
///   outside their width;
/// - a cast is from a float in the integer's range, goes to and from f16 and bf16 by way of f32,
///   and involves no bool.
Graph expand(const Graph& graph, std::span<const Primitive> lacking);

}  // namespace ocblas::templates::source
