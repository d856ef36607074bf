#pragma once

#include "templates/gemm/spec.hpp"
#include "templates/hardware.hpp"

namespace ocblas::templates::gemm {

/// What a split launch may ask for.
inline constexpr int64_t kMaxPartialBytes = 16 << 20;

struct ProblemSize {
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t batch;
  std::array<int, 2>
      alignments;  ///< of the step from one line of A or B to the next, up to 128 bytes
};

/// How a product is cut into items.
struct Tiling {
  Tiling(const Spec& its_spec, const ProblemSize& sizes, int64_t wanted_splits);

  int64_t work_tiles() const { return rows * columns * batch * splits; }
  int64_t partial_bytes() const;

  Spec spec;
  int64_t rows;  ///< of clusters' tiles
  int64_t columns;
  int64_t batch;
  int64_t steps;
  int64_t split_steps;
  int64_t splits;
  double cycles = 0;  ///< by the model
};

/// How many blocks of a kernel the model counts on a multiprocessor at once.
int resident_blocks(const Spec& spec, const ptxgen::Target& target);

/// Fills in the tile, the warps, the stages and the cluster that a model of the time finds best for
/// the spec's core. It is a pure function: nothing is timed.
Tiling best_tiling(const Spec& spec, const ProblemSize& sizes, const Hardware& hardware);

}  // namespace ocblas::templates::gemm
