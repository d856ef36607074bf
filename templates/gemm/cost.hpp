#pragma once

#include "templates/gemm/tiling.hpp"

/// A model of a product's time, in cycles. Its figures are fitted to an H100.
namespace ocblas::templates::gemm {

double cycles_of(const Tiling& tiling, const Sizes& sizes, int multiprocessors,
                 int resident_blocks);

/// Of a launch that reads and writes so many bytes.
constexpr double cycles_to_copy(double bytes) { return 4000 + 1.4e-3 * bytes; }

}  // namespace ocblas::templates::gemm
