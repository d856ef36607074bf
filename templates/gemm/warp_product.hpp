#pragma once

#include "templates/gemm/tile_scheduler.hpp"
#include "templates/tile/warp_mma.hpp"

namespace ocblas::templates::gemm {

/// This is one warp's part of a tile, in a kernel that multiplies by FMA or by mma.sync.
class WarpProduct {
 public:
  WarpProduct(const Graph& graph, const Spec& spec, const Declared& parameters, ptxgen::Value warp);

  const WarpMma& core() const { return *core_; }
  /// This places the warp's part in the tile.
  ptxgen::Value first_row() const { return first_row_; }
  Values zero_accumulators() const;
  /// Merges the splits of k, and runs the epilogue.
  void finish(const WorkTile& work, const Values& accumulators) const;

 private:
  const Graph& graph_;
  const Spec& spec_;
  const Declared& parameters_;
  ptxgen::Value warp_;
  ptxgen::Value first_row_;
  ptxgen::Value first_column_;
  std::unique_ptr<WarpMma> core_;
};

}  // namespace ocblas::templates::gemm
