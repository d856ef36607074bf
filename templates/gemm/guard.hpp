#pragma once

#include "templates/gemm/tile_scheduler.hpp"

namespace ocblas::templates::gemm {

/// A guard computes sums again, in a plain loop over the factors in global memory, where the core's
/// cannot be trusted. That is so in three cases:
/// - Whatever bf16 parts cannot hold makes its sums infinite or NaN.
/// - A triangle's zeros make NaN of an infinity that they should leave out.
/// - A misaligned matrix of a list is not multiplied at all.
class Guard {
 public:
  Guard(const Spec& spec, const Declared& parameters, const WorkTile& work)
      : spec_(spec), parameters_(parameters), work_(work) {}

  /// Returns one product's right sums for the fragments, which are placed from the tile's `row` and
  /// `column`. Those are u32.
  Values checked(size_t product, std::span<const Fragment> fragments, ptxgen::Value row,
                 ptxgen::Value column, const Values& sums) const;

 private:
  Values sums_by_loop(size_t product, std::span<const Fragment> fragments, ptxgen::Value row,
                      ptxgen::Value column) const;

  const Spec& spec_;
  const Declared& parameters_;
  const WorkTile& work_;
};

}  // namespace ocblas::templates::gemm
