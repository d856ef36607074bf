#pragma once

#include <map>

#include "templates/gemm/tile_scheduler.hpp"

namespace ocblas::templates::gemm {

/// This is one thread's view of the epilogue's arrays, from its first accumulator on. Outside D or
/// its triangle, loads give zeros and stores do nothing.
class EpilogueView {
 public:
  /// This holds what has been loaded of one input, by row and column.
  using Words = std::map<std::pair<int, int>, Values>;

  /// The view starts at the tile's corner.
  EpilogueView(const Spec& spec, const WorkTile& work);
  /// Returns the view moved by so many rows and columns, which are u32.
  EpilogueView moved(ptxgen::Value rows, ptxgen::Value columns) const;

  /// Returns the key of an input's element in its Words. Elements at one address share a key.
  std::pair<int, int> place_of(size_t input, int row, int column) const;
  /// Returns the places that the fragments need, with nothing loaded.
  Words places_of(size_t input, std::span<const Fragment> fragments) const;
  int words_in_access(size_t array) const;
  void load(size_t input, Words& words) const;
  /// Returns the fragments' vectors, end to end.
  Values elements_of(size_t input, std::span<const Fragment> fragments, const Words& words) const;
  void store(size_t array, std::span<const Fragment> fragments, const Values& values) const;
  /// Stores one element, given in the form that `load_words` returns.
  void store_bits(size_t array, int row, int column, const Values& words) const;

 private:
  /// Returns the number of elements in one access.
  int width_of(size_t array) const;
  ptxgen::Value address_of(size_t array, int row, int column) const;
  ptxgen::Value is_inside(size_t array, int row, int column) const;

  const Spec& spec_;
  std::span<const Array> arrays_;
  // These three are s32. The last is the first element's row in D less its column.
  ptxgen::Value rows_left_;
  ptxgen::Value columns_left_;
  ptxgen::Value diagonal_;
  /// This has the address of each array's first element in the view.
  Values firsts_;
};

}  // namespace ocblas::templates::gemm
