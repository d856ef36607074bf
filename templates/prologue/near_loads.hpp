#pragma once

#include "templates/prologue/spec.hpp"

namespace ocblas::templates::prologue {

/// A field is an element as it lies in some registers, not yet unpacked.
struct Field {
  ptxgen::Value unpacked() const;

  DType dtype;
  Values words;
  /// This counts elements from the low end of the first word.
  size_t index;
};

/// These are the loads of a lane's elements that lie near each other in an array. Each is as wide
/// as alignment allows, and none has a byte that the lane does not need.
class NearLoads {
 public:
  /// The register bits in `far` lead to other such sets of elements.
  NearLoads(DType dtype, const ArrayTile& tile, unsigned far);

  size_t words() const { return words_; }

  /// Returns an address or a step in global memory as `load` counts it: in bytes, wherever a 4-bit
  /// array's are even.
  ptxgen::Value in_units(ptxgen::Value address) const;
  /// `address` is that of the set's first element.
  Values load(ptxgen::Value address, bool is_streamed = false) const;

  /// Finds an element among the words that `load` gave.
  Field field(std::span<const ptxgen::Value> words, unsigned element) const;

 private:
  struct Access {
    int first;
    int bytes;
    size_t word;
  };

  /// Returns the element's distance from the aligned address before the first.
  int place_of(unsigned element) const;
  void cover(const std::vector<bool>& is_needed, int first, int bytes);

  DType dtype_;
  ArrayTile tile_;
  unsigned far_;
  /// An access counts in these. They are halves of bytes if only the launch knows which half.
  int unit_bits_;
  std::vector<Access> accesses_;
  size_t words_ = 0;
};

}  // namespace ocblas::templates::prologue
