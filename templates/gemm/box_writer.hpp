#pragma once

#include "ptxgen/ir/async.hpp"
#include "templates/gemm/epilogue_view.hpp"

namespace ocblas::templates::gemm {

/// The shared memory that a block's BoxWriters need.
int staging_bytes(const Spec& spec);

/// Stores a warp's 16 rows of a warpgroup's results, a box at a time.
class BoxWriter {
 public:
  /// `maps` are the mapped outputs', and `staging` is aligned to 1,024 bytes. This waits until the
  /// tile before has left it.
  BoxWriter(const Graph& graph, const Spec& spec, std::span<const TmaOperand> maps,
            ptxgen::Value staging, const EpilogueView& tile, const WorkTile& work,
            ptxgen::Value warp);

  /// Takes every output's results in one group of columns, in the order of the warpgroup's sums.
  void store(ptxgen::Value group, const std::vector<Values>& results) const;

 private:
  struct Output {
    size_t position;
    DType dtype;
    const TmaOperand* mapped;  ///< null if the warp copies it out
  };

  void store_box(ptxgen::Value number, const Output& output, ptxgen::Value column,
                 std::span<const ptxgen::Value> values) const;

  void copy_out(ptxgen::Value buffer, const Output& output, ptxgen::Value column) const;

  size_t inputs_;
  EpilogueView view_;  ///< at the warp's first row
  int buffers_;
  ptxgen::Value staging_;
  const WorkTile& work_;
  ptxgen::Value row_;
  std::vector<Output> outputs_;
  int boxes_in_group_ = 0;
};

}  // namespace ocblas::templates::gemm
