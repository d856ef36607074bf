#pragma once

#include "templates/gemm/tile_scheduler.hpp"

namespace ocblas::templates::gemm {

/// Whatever bf16 parts cannot hold makes its sums infinite or NaN. This computes those sums again,
/// in an f32 loop over the factors in global memory. `sums` are variables that lie as wgmma's
/// accumulators do, for the warp's 16 rows of the tile from `first_row` on.
void redo_unless_finite(const Spec& spec, const Declared& parameters, const WorkTile& work,
                        ptxgen::Value first_row, const Values& sums);

}  // namespace ocblas::templates::gemm
