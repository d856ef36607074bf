#pragma once

#include "templates/gemm/tiling.hpp"
#include "templates/tuning/h100.hpp"

namespace ocblas::templates::gemm {

/// Models a product's time in cycles.
double cycles_of(const Tiling& tiling, const ProblemSize& sizes, int multiprocessors,
                 int resident_blocks);

/// Returns the cycles of a launch that reads and writes so many bytes.
constexpr double cycles_to_copy(double bytes) {
  return h100::gemm::cycles::kCopyLaunch + h100::gemm::cycles::kCopyByte * bytes;
}

}  // namespace ocblas::templates::gemm
