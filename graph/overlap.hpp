#pragma once

#include "graph/view.hpp"

/// These tell whether views share memory. The answer is exact for slices and transposes of one
/// dense array; for other strides the search is bounded. The views are not empty, and span under
/// 2^61 bytes.
namespace ocblas::graph {

enum class Overlap : uint8_t { no, yes, cannot_tell };

Overlap overlap(const View& a, const View& b);

/// Tells whether two different indices give the same element.
Overlap self_overlap(const View& view);

}  // namespace ocblas::graph
