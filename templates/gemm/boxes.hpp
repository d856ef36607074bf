#pragma once

#include "ptxgen/async.hpp"
#include "templates/gemm/work.hpp"

namespace ocblas::templates::gemm {

/// An array as TMA sees it: its contiguous axis, its other one, and all of the batch as a third.
struct Mapped {
  /// `along` and `across` are in u64.
  ptxgen::Box box(ptxgen::Value along, ptxgen::Value across, const Item& item) const;

  ptxgen::Value map;
  Values batch_steps{};
};

/// Stores a warp's 16 rows of a warpgroup's results, a box at a time, through two buffers.
class BoxWriter {
 public:
  /// `staging` is the warp's own, aligned to 1,024 bytes. `row` is its first in the tile.
  BoxWriter(ptxgen::Value staging, const Item& item, ptxgen::Value row)
      : staging_(staging), item_(item), row_(row) {}

  /// `values` are in the order of the warpgroup's sums, from the tile's `column` on, and fill whole
  /// boxes.
  void store(const Mapped& output, DType dtype, int column, const Values& values);

 private:
  ptxgen::Value staging_;
  const Item& item_;
  ptxgen::Value row_;
  int boxes_ = 0;
};

}  // namespace ocblas::templates::gemm
