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

  /// These return the address of this thread's first element, in the work tile's first step and in
  /// the step after that of `source`.
  ptxgen::Value first_source() const;
  ptxgen::Value next_source(ptxgen::Value source) const;

  /// Returns the step before which every shared-memory tile is wholly inside the operand.
  ptxgen::Value whole_steps() const;
  void load_whole(ptxgen::Value tile, ptxgen::Value source) const {
    copy(tile, source, std::nullopt);
  }
  /// Loads any step, more slowly than `load_whole`. A step past the work tile's end reads nothing.
  void load(ptxgen::Value tile, ptxgen::Value source, ptxgen::Value step) const;

 private:
  /// This describes one axis of the tile. Neighbouring threads go along the first of the two.
  struct Direction {
    /// The tile has so many elements along this axis.
    int size;
    /// The threads cover so many elements at once.
    int span;
    int shared_step;
    /// This is the index of this thread's first element.
    ptxgen::Value own;
    ptxgen::Value global_step;
  };

  struct Copy {
    ptxgen::Value to;
    ptxgen::Value from;
    /// So many bytes are inside the operand. It is empty if all of them are.
    std::optional<ptxgen::Value> bytes;
  };

  std::array<Direction, 2> directions(const SharedTile& tile, int threads,
                                      const Array& array) const;
  /// `k_left` is an s32 that counts the step's elements inside the operand. It is empty if the
  /// whole tile is inside.
  void copy(ptxgen::Value tile, ptxgen::Value source, std::optional<ptxgen::Value> k_left) const;
  void perform(std::span<const Copy> copies) const;

  ptxgen::Builder& builder_;
  TileRange range_;
  ptxgen::Value k_;
  bool is_transposed_;
  int element_bytes_;
  bool has_vectors_;
  /// One copy moves so many elements.
  int length_;
  int tile_k_;
  ptxgen::Value lines_;
  ptxgen::Value corner_;
  std::array<Direction, 2> directions_;
};

}  // namespace ocblas::templates
