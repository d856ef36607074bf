#pragma once

#include "templates/prologue/weights.hpp"

namespace ocblas::templates::prologue {

/// This is a block's part of the result, with one warp's share in it. All its values are u32.
class BlockTile {
 public:
  BlockTile(ptxgen::Builder& builder, const Graph& graph, const Spec& spec,
            const Declared& parameters);

  /// The last warps of the result move back, so that all their columns are inside it.
  ptxgen::Value first_column_of(ptxgen::Value its_warp) const;

  /// Returns the array of the rows.
  const Array& rows() const;

  /// Adds the warps' sums and then the splits', in a fixed order, and runs the epilogue. `sums` go
  /// by product, by pair of columns and by group of rows, as mma leaves each.
  void finish(const Weights& weights, const Values& sums, ptxgen::Value buffer) const;

  /// These are the graph's `product` nodes.
  std::vector<NodeId> products;
  ptxgen::Value warp;
  ptxgen::Value first_row;
  ptxgen::Value row_count;
  ptxgen::Value first_step;
  ptxgen::Value end_step;

 private:
  /// Each product has some neighbours of one row.
  using Sums = std::vector<Values>;

  ptxgen::Value sum_address(ptxgen::Value buffer, ptxgen::Value its_warp, size_t product,
                            ptxgen::Value row, ptxgen::Value column) const;
  void share(const Values& sums, ptxgen::Value buffer) const;
  ptxgen::Value column_at(ptxgen::Value element) const;
  Sums sums_of_warps(ptxgen::Value buffer, ptxgen::Value element) const;
  ptxgen::Value partial_address(ptxgen::Value split, size_t product, ptxgen::Value element) const;
  Sums sums_of_splits(ptxgen::Value element) const;
  ptxgen::Value guarded(const Weights& weights, size_t product, ptxgen::Value sum,
                        ptxgen::Value row, ptxgen::Value column) const;
  void run_epilogue(const Weights& weights, const Sums& sums, ptxgen::Value element) const;

  ptxgen::Builder& builder_;
  const Graph& graph_;
  const Spec& spec_;
  const Declared& parameters_;
  /// A thread finishes so many neighbours at a time.
  int length_;
  ptxgen::Value tile_;
  ptxgen::Value split_;
  /// These are log2 of the block's columns, and the first of them.
  ptxgen::Value column_bits_;
  ptxgen::Value first_column_;
};

}  // namespace ocblas::templates::prologue
