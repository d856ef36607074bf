#pragma once

#include "templates/common/array.hpp"

/// These describe the tiles of a matrix operand, whichever family multiplies them. A line of an
/// operand runs along k, so it is a row of A or a column of B.
namespace ocblas::templates {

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

/// This is the padded layout of a tile in shared memory, for the mma and FMA instructions.
struct SharedTile {
  /// FMA needs neighbouring lines side by side, and mma takes them as global memory has them.
  SharedTile(const TileShape& its_shape, bool is_for_fma);

  /// These return bytes.
  int offset(int line, int k) const { return line * line_step + k * k_step; }
  ptxgen::Value offset(ptxgen::Value line, ptxgen::Value k) const {
    return line * line_step + k * k_step;
  }

  TileShape shape;
  bool is_transposed;
  int line_step;
  int k_step;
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

}  // namespace ocblas::templates
