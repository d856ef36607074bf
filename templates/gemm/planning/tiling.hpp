#pragma once

#include "templates/gemm/spec.hpp"
#include "templates/hardware.hpp"

/// This file chooses a product's tile shape and its splits of k.
namespace ocblas::templates::gemm {

/// A split-k launch may ask for at most so many bytes of partials.
inline constexpr int64_t kMaxPartialBytes = 16 << 20;

struct ProblemSize {
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t batch;
  /// These are the alignments of the strides between lines of A and of B, up to 128 bytes.
  std::array<int, 2> alignments;
};

/// A tiling says how a product is cut into work tiles.
struct Tiling {
  /// The first `its_unsplit_tiles` take all of k, and the rest are split.
  Tiling(const Spec& its_spec, const ProblemSize& sizes, int64_t wanted_splits = 1,
         int64_t its_unsplit_tiles = 0);

  int64_t tiles() const { return rows * columns * batch; }
  int64_t split_tiles() const { return tiles() - unsplit_tiles; }
  int64_t work_tiles() const { return unsplit_tiles + split_tiles() * splits; }
  /// Returns how many splits one merge takes, and how many such merges a tile has.
  int64_t merged_splits() const;
  int64_t merges() const { return divide_up(splits, merged_splits()); }
  int64_t partial_bytes() const;
  int64_t tickets() const;

  Spec spec;
  /// The tiles of one cluster count as one row.
  int64_t rows;
  int64_t columns;
  int64_t batch;
  int64_t steps;
  int64_t split_steps;
  int64_t splits;
  int64_t unsplit_tiles;
  /// This is the cost model's estimate.
  double cycles = 0;
};

/// Returns how many blocks of a kernel the cost model expects on a multiprocessor at once.
int resident_blocks(const Spec& spec, const ptxgen::Target& target);

/// Fills in the tile, the warps, the stages and the cluster that a model of the time finds best for
/// the spec's core. It is a pure function: nothing is timed.
Tiling best_tiling(const Spec& spec, const ProblemSize& sizes, const Hardware& hardware);

}  // namespace ocblas::templates::gemm
