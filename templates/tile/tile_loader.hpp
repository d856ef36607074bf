#pragma once

#include "templates/tile/tile.hpp"

namespace ocblas::templates {

/// All the threads of a block copy an operand to shared memory, with zeros for what lies outside
/// it.
class TileLoader {
 public:
  /// `has_vectors` says that the operand's contiguous axis has aligned vectors of 16 bytes. The
  /// array's first strides are along k and along its lines, and `k` is a u64.
  TileLoader(const SharedTile& tile, bool has_vectors, int threads, const Array& array,
             const TileRange& range, ptxgen::Value k);

  /// This thread's first element in the item's first step, and in the step after one.
  ptxgen::Value first_source() const;
  ptxgen::Value next_source(ptxgen::Value source) const;

  /// The item's panels before this step are all inside the factor.
  ptxgen::Value whole_steps() const;
  void load_whole(ptxgen::Value tile, ptxgen::Value source) const {
    copy(tile, source, std::nullopt);
  }
  /// Slower, for any step. One past the item's end reads nothing.
  void load(ptxgen::Value tile, ptxgen::Value source, ptxgen::Value step) const;

 private:
  /// The axis that neighbouring threads go along, or the other.
  struct Direction {
    int size;  ///< in the panel
    int span;  ///< the elements that the threads cover at once
    int shared_step;
    ptxgen::Value own;  ///< this thread's first element
    ptxgen::Value global_step;
  };

  struct Copy {
    ptxgen::Value to;
    ptxgen::Value from;
    std::optional<ptxgen::Value> bytes;  ///< that are inside the factor, unless all are
  };

  std::array<Direction, 2> directions(const SharedTile& tile, int threads,
                                      const Array& array) const;
  /// `k_left` counts the step's elements that are inside the factor, in s32, unless the whole panel
  /// is.
  void copy(ptxgen::Value tile, ptxgen::Value source, std::optional<ptxgen::Value> k_left) const;
  void perform(std::span<const Copy> copies) const;

  ptxgen::Builder& builder_;
  TileRange range_;
  ptxgen::Value k_;
  bool is_transposed_;
  int element_bytes_;
  bool has_vectors_;
  int length_;  ///< of one copy
  int tile_k_;
  ptxgen::Value lines_;
  ptxgen::Value corner_;
  std::array<Direction, 2> ways_;
};

}  // namespace ocblas::templates
