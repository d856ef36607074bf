#pragma once

#include <functional>

#include "templates/gemm/tile_scheduler.hpp"

namespace ocblas::templates::gemm {

/// Runs `finish` with the accumulators over all of k. With split-k, each warp stores its partial
/// sums and takes a ticket, and only the last one runs `finish`, after adding the splits in a fixed
/// order. `warp` is an index among the warps that multiply.
void reduce_splits(const Spec& spec, const Declared& parameters, const WorkTile& work,
                   ptxgen::Value warp, const Values& accumulators,
                   const std::function<void(const Values&)>& finish);

}  // namespace ocblas::templates::gemm
