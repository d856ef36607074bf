#pragma once

#include <algorithm>

#include "ptxgen/ir/async.hpp"
#include "templates/tile/pipeline.hpp"
#include "templates/tile/tile.hpp"

/// TMA brings tiles to shared memory in swizzled lines of 128 bytes, which wgmma reads in place.
namespace ocblas::templates {

/// A warpgroup has so many rows.
inline constexpr int kGroup = 64;

/// Returns how many of a tile's lines one box brings.
constexpr int lines_in_box(const TileShape& shape) {
  return shape.is_transposed ? shape.depth : std::min(shape.lines, kGroup);
}

/// This says what becomes of a box that lies wholly outside its operand. TMA takes far longer over
/// zeros than over data, so it is not loaded as it is.
enum class OutsideBox : uint8_t {
  /// Its place keeps old bytes, which must reach only accumulators that nothing looks at.
  left_out,
  /// The tile's first box is loaded in its place.
  replaced,
};

/// TMA sees an array as its contiguous axis, its other axis, and all of the batch as a third.
struct TmaOperand {
  /// `along` and `across` are u64.
  ptxgen::Box box(ptxgen::Value along, ptxgen::Value across, const Values& batch) const;

  ptxgen::Value map;
  Values batch_steps;
  /// If this is set, the map spans memory, and the matrix starts so many bytes after it.
  std::optional<ptxgen::Value> offset{};
};

/// Loads one step of an operand into a stage, after `lines_before` lines of other operands. The
/// cluster's first `sharers` blocks each fetch a part for all of them. The producer calls this.
void load_by_tma(const TmaOperand& operand, const TileShape& shape, const TileRange& range,
                 ptxgen::Value step, int sharers, const Pipeline& pipeline, PipelineState state,
                 int lines_before, OutsideBox outside);

/// Returns the wgmma descriptor of each quarter of a step of the tile at `start`.
Values wgmma_descriptors(ptxgen::Value start, bool is_transposed);

}  // namespace ocblas::templates
