#pragma once

#include "templates/gemm/parameters.hpp"

namespace ocblas::templates::gemm {

/// A work tile is a tile of D, with the steps along k to multiply for it.
struct WorkTile {
  /// Factor 0 is A, and the rest are the Bs.
  TileRange range_of(size_t factor) const {
    return {factor == 0 ? row : column, factor == 0 ? rows : columns, batch, first_step, end_step};
  }

  /// These two are u64. They may be past the end, in a tile that only fills up its cluster or
  /// its square.
  ptxgen::Value row;
  ptxgen::Value column;
  /// So many rows and columns are inside D. These and the rest are u32.
  ptxgen::Value rows;
  ptxgen::Value columns;
  Values batch;
  ptxgen::Value first_step;
  ptxgen::Value end_step;
  /// This predicate says whether the tile of D is split. Those that are have a number, from 0.
  ptxgen::Value is_split;
  ptxgen::Value split_tile;
  ptxgen::Value split;
  /// These are the kernel's arrays, with this tile's matrix in place of each list.
  std::vector<Array> factors;
  std::vector<Array> others;
  /// The core reads the factors only where this holds.
  Predicate is_multiplied{};
  /// If this is set and holds, the factors are needed but the core cannot read them.
  Predicate is_misaligned{};
};

/// Returns the work tile of this number. Tiles go down a band of rows before they move right, so
/// that those in work together share their factors in the L2 cache.
WorkTile work_tile_at(ptxgen::Value number, const Spec& spec, const Declared& parameters);

}  // namespace ocblas::templates::gemm
