#pragma once

#include "ptxgen/ir/async.hpp"
#include "templates/gemm/epilogue_view.hpp"

namespace ocblas::templates::gemm {

/// Returns the bytes of shared memory that a block's BoxWriters need.
int staging_bytes(const Spec& spec);

/// This stores a warp's 16 rows of a warpgroup's results through shared memory, a TMA box at a
/// time.
class BoxWriter {
 public:
  /// `maps` belong to the outputs that TMA stores, and `staging` is aligned to 1,024 bytes. This
  /// waits until the previous tile has left `staging`.
  BoxWriter(const Graph& graph, const Spec& spec, std::span<const TmaOperand> maps,
            ptxgen::Value staging, const EpilogueView& tile, const WorkTile& work,
            ptxgen::Value warp);

  /// Takes every output's results in one group of columns, in the order of the accumulators.
  void store(ptxgen::Value group, const std::vector<Values>& results) const;

 private:
  struct Output {
    size_t position;
    DType dtype;
    /// This is null if the warp copies the output out itself, without TMA.
    const TmaOperand* mapped;
  };

  void store_box(ptxgen::Value number, const Output& output, ptxgen::Value column,
                 std::span<const ptxgen::Value> values) const;

  void copy_out(ptxgen::Value buffer, const Output& output, ptxgen::Value column) const;

  size_t inputs_;
  /// This view starts at the warp's first row.
  EpilogueView view_;
  int buffers_;
  ptxgen::Value staging_;
  const WorkTile& work_;
  ptxgen::Value row_;
  std::vector<Output> outputs_;
  int boxes_in_group_ = 0;
};

}  // namespace ocblas::templates::gemm
