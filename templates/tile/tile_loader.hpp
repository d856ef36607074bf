#pragma once

#include "templates/tile/structured_factor.hpp"
#include "templates/tile/tile.hpp"

namespace ocblas::templates {

/// All the threads of a block copy an operand to shared memory, with zeros for what lies outside
/// it.
class TileLoader {
 public:
  /// `has_vectors` says that the operand's contiguous axis has aligned vectors of 16 bytes. The
  /// array's first strides are along k and along its lines, and `k` is a u64.
  TileLoader(const SharedTile& tile, bool has_vectors, int threads, const Array& array,
             const TileRange& range, ptxgen::Value k, Structure structure);

  /// These return the address of this thread's first element, in the work tile's first step and in
  /// the step after that of `source`.
  ptxgen::Value first_source() const;
  ptxgen::Value next_source(ptxgen::Value source) const;

  /// This comes before the first load. `last_tile` is the stage that the first loads leave empty.
  void start(ptxgen::Value last_tile);

  /// Returns the step before which `load_whole` will do. That needs cp.async, vectors and a
  /// swizzle.
  ptxgen::Value whole_steps() const;
  void load_whole(ptxgen::Value tile, ptxgen::Value source) const;
  /// Loads any step, more slowly than `load_whole`. The steps must come in order, and one past the
  /// work tile's end reads nothing.
  void load(ptxgen::Value tile, ptxgen::Value source, ptxgen::Value step) const;

 private:
  /// This describes one axis of the tile. Neighbouring threads go along the first of the two.
  struct Direction {
    /// The tile has so many elements along this axis.
    int size;
    /// The threads cover so many elements at once.
    int span;
    /// This is the index of this thread's first element.
    ptxgen::Value own;
    ptxgen::Value global_step;
  };

  /// This places one of a thread's copies from its first, along the two directions.
  struct Copy {
    int along;
    int across;
  };

  std::array<Direction, 2> directions(const SharedTile& tile, int threads,
                                      const Array& array) const;
  std::vector<Copy> copies() const;
  Values sources_of(ptxgen::Value source) const;
  ptxgen::Value target_of(ptxgen::Value tile, Copy copy) const;
  /// Returns how many of each copy's bytes are inside the operand.
  Values bytes_inside(ptxgen::Value step) const;
  ptxgen::Value is_line_inside(Copy copy) const;
  /// Runs `body` in the threads that have any copies.
  void if_copying(const std::function<void()>& body) const;
  bool is_async() const;
  /// These move a step through registers, where cp.async cannot.
  Values fetch(ptxgen::Value source, ptxgen::Value step) const;
  void put(ptxgen::Value tile, const Values& words, ptxgen::Value step) const;
  /// Returns the line and the k of a copy in a structured operand, whose tile is not transposed.
  std::array<ptxgen::Value, 2> indices_of(Copy copy, ptxgen::Value step) const;

  ptxgen::Builder& builder_;
  SharedTile tile_;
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
  std::optional<StructuredFactor> structured_;
  std::array<Direction, 2> directions_;
  /// These variables hold the next step, if its copies are smaller than a word or structured.
  Values ahead_;
};

}  // namespace ocblas::templates
