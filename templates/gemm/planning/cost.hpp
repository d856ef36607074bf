#pragma once

#include "templates/gemm/planning/tiling.hpp"
#include "templates/tuning/h100.hpp"

namespace ocblas::templates::gemm {

/// Models a product's time in cycles.
double cycles_of(const Tiling& tiling, const ProblemSize& sizes, const Hardware& hardware,
                 int resident_blocks);

/// Returns the cycles of a launch that reads and writes so many bytes.
double cycles_to_copy(double bytes, const Hardware& hardware);

}  // namespace ocblas::templates::gemm
