#pragma once

#include "templates/common/blas_parameters.hpp"

/// This kernel solves a triangular system by substitution. It sees a lower triangle: an upper one
/// has its rows and columns taken from the last to the first. A tile is 32 by 32, a lane has one
/// row of it, and a step takes one column of tiles.
namespace ocblas::templates::substitution {

struct Spec {
  int block_rows() const { return row_warps * ptxgen::kWarpSize; }
  int block_columns() const { return column_warps * thread_columns; }
  /// An odd pitch lets a warp store a tile's row or column without bank conflicts.
  int pitch() const { return (ptxgen::kWarpSize + 1) * bytes_of(dtype); }
  int stage_bytes() const { return block_rows() * pitch(); }
  int solved_bytes() const { return ptxgen::kWarpSize * block_columns() * bytes_of(dtype); }

  uint16_t sm;
  DType dtype;
  uint8_t row_warps;
  uint8_t column_warps;
  /// A thread has so many of the right-hand sides.
  uint8_t thread_columns;
  uint8_t stages;
  /// The system's rows are the stored columns.
  bool is_transposed;
  bool is_conjugated;
  bool is_unit;
  /// Each block has one row of tiles for each of its row warps, and waits for the blocks above it.
  /// Otherwise one block goes down all the rows.
  bool is_chained = false;
  bool is_listed;
};

template <class Side>
struct Parameters {
  void walk(Side& side, const Spec& spec) {
    using ptxgen::Type;
    if (spec.is_chained) side.split_scratch(tickets, partials);
    a.walk(side);
    b.walk(side, 0);
    alpha.walk(side, 0);
    side.word("column_step", Type::s64, column_step);
    side.word("right_sides", Type::s64, right_sides);
    side.word("is_backward", Type::u32, is_backward);
    side.word("is_scaled", Type::u32, is_scaled);
    side.divisors("chains_", 32, {&chains, 1});
    side.divisors("groups_", 32, {&groups, 1});
  }

  BandParameter<Side> a;
  /// This is the first right-hand side, and so many bytes lie between one and the next.
  VectorParameter<Side> b;
  typename Side::Word column_step;
  typename Side::Word right_sides;
  /// If alpha is 0, so is the solution. Otherwise b is multiplied by it only if `is_scaled`.
  ScalarParameter<Side> alpha;
  typename Side::Word is_scaled;
  typename Side::Word is_backward;
  /// A matrix has so many groups of right-hand sides. A chain is one group of one matrix.
  typename Side::Divisor groups;
  typename Side::Divisor chains;
  /// A chain's ticket counts the steps that it has solved.
  typename Side::Word tickets{};
  typename Side::Word partials{};
};

ptxgen::Kernel emit(const Spec& spec);

}  // namespace ocblas::templates::substitution
