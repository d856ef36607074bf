#pragma once

#include <map>

#include "templates/gemm/tile_scheduler.hpp"

namespace ocblas::templates::gemm {

/// The epilogue's arrays as one thread sees them, from its first sum on. Outside D, loads give
/// zeros and stores do nothing.
class EpilogueView {
 public:
  /// What has been loaded of one input, by row and column.
  using Words = std::map<std::pair<int, int>, Values>;

  /// At the tile's corner.
  EpilogueView(const Spec& spec, std::span<const Array> arrays, const WorkTile& work);
  /// These are in u32.
  EpilogueView moved(ptxgen::Value rows, ptxgen::Value columns) const;

  /// Where an input's element is in its Words. Those that are one in memory have one place.
  std::pair<int, int> place_of(size_t input, int row, int column) const;
  /// The places that the patches need, with nothing loaded.
  Words places_of(size_t input, std::span<const Fragment> fragments) const;
  int words_in_access(size_t array) const;
  void load(size_t input, Words& words) const;
  /// The patches' runs, end to end.
  Values elements_of(size_t input, std::span<const Fragment> fragments, const Words& words) const;
  void store(size_t array, std::span<const Fragment> fragments, const Values& values) const;
  /// One element, as `load_words` gives it.
  void store_bits(size_t array, int row, int column, const Values& words) const;

 private:
  /// The elements in one access.
  int width_of(size_t array) const;
  ptxgen::Value address_of(size_t array, int row, int column) const;
  ptxgen::Value is_inside(int row, int column) const;

  const Spec& spec_;
  std::span<const Array> arrays_;
  // In s32.
  ptxgen::Value rows_left_;
  ptxgen::Value columns_left_;
  Values firsts_;  ///< each array's address
};

}  // namespace ocblas::templates::gemm
