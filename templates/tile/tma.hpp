#pragma once

#include "ptxgen/ir/async.hpp"
#include "ptxgen/ir/tensor_map.hpp"
#include "templates/tile/pipeline.hpp"
#include "templates/tile/tile.hpp"

/// TMA brings tiles to shared memory in swizzled lines of 128 bytes, which wgmma reads in place.
namespace ocblas::templates {

inline constexpr int kLineBytes = ptxgen::TensorMap::kBoxBytes;
/// A warpgroup has so many rows, and an operand's box has so many lines.
inline constexpr int kGroup = 64;

/// TMA sees an array as its contiguous axis, its other axis, and all of the batch as a third.
struct TmaOperand {
  /// `along` and `across` are u64.
  ptxgen::Box box(ptxgen::Value along, ptxgen::Value across, const Values& batch) const;

  ptxgen::Value map;
  Values batch_steps;
};

/// Loads one step of an operand into a stage, after `lines_before` lines of other operands. The
/// cluster's first `sharers` blocks each fetch a part for all of them. The producer calls this.
void load_by_tma(const TmaOperand& operand, const TileShape& shape, const TileRange& range,
                 ptxgen::Value step, int sharers, const Pipeline& pipeline, PipelineState state,
                 int lines_before);

/// Returns the wgmma descriptor of each quarter of a step of the tile at `start`.
Values wgmma_descriptors(ptxgen::Value start, bool is_transposed);

}  // namespace ocblas::templates
