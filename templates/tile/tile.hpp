#pragma once

#include "ptxgen/ir/tensor_map.hpp"
#include "templates/common/array.hpp"

/// These describe the tiles of a matrix operand, whichever family multiplies them. A line of an
/// operand runs along k, so it is a row of A or a column of B.
namespace ocblas::templates {

/// A swizzled tile in shared memory has rows of so many bytes.
inline constexpr int kLineBytes = ptxgen::TensorMap::kBoxBytes;

/// This is what one step along k takes of one operand.
struct TileShape {
  DType dtype;
  int lines;
  int depth;
  /// In global memory, neighbouring lines are contiguous and neighbouring k are not.
  bool is_transposed;
};

/// This is the part of an operand that one work tile needs.
struct TileRange {
  /// This is a u64, and all the rest are u32.
  ptxgen::Value first_line;
  /// So many of the tile's lines are inside the operand.
  ptxgen::Value lines;
  Values batch;
  ptxgen::Value first_step;
  ptxgen::Value end_step;
};

/// This is the layout of a tile in shared memory. For the tensor cores it is TMA's: the tile lies
/// as in global memory, in swizzled rows of 128 bytes, and its depth is that of one row. For FMA,
/// neighbouring lines lie side by side in padded rows.
struct SharedTile {
  SharedTile(const TileShape& its_shape, bool is_for_fma);

  /// Returns the bytes from the tile's start, which is aligned to 1,024 bytes if it is swizzled.
  ptxgen::Value offset(ptxgen::Value line, ptxgen::Value k) const;
  /// Returns the address so many lines and k after `address`. Under a swizzle, that holds for
  /// indices that share no bit with those of `address`, and their three low bits may also be
  /// flipped so.
  ptxgen::Value moved(ptxgen::Value address, int line, int k) const;

  TileShape shape;
  bool is_transposed;
  bool is_swizzled;
  /// This many bytes lie between two rows.
  int pitch;
  int bytes;
};

/// This is a few neighbouring accumulators of one row, placed from the thread's first accumulator.
struct Fragment {
  int row;
  int column;
  /// Each product has its own accumulators.
  std::array<size_t, 2> first_accumulator;
};

/// Returns the address of one matrix of a batch. The array's strides after the first two are the
/// batch's.
ptxgen::Value start_of_matrix(const Array& array, const Values& batch);

/// Returns one matrix of a list, whose third stride counts from an entry to its first element.
Array listed_matrix(Array list, ptxgen::Value index);

}  // namespace ocblas::templates
