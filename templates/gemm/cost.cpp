#include "templates/gemm/cost.hpp"

#include <algorithm>
#include <cmath>

#include "templates/common/indexing.hpp"

namespace ocblas::templates::gemm {
namespace {

using namespace h100::gemm::cycles;

double real(int64_t number) { return static_cast<double>(number); }

/// Returns a smooth maximum, since limits that are close to each other slow each other down. Unlike
/// pow, these operations give the same bits on every host, and so the same plan.
double slowest_of(double a, double b, double c) {
  return std::sqrt(std::sqrt(a * a * a * a + b * b * b * b + c * c * c * c));
}

/// Returns the cycles to multiply one step, for a block that has the multiprocessor to itself.
double multiplying(const Spec& spec) {
  const double rows = spec.tile_m;
  const double columns = spec.tile_n;
  if (spec.core == Core::wgmma) {
    const double each = std::max(kWgmmaColumn * columns, kWgmmaSharedLine * (kGroup + columns));
    const double waiting_for_peer = spec.cluster_blocks == 1 ? 0
                                    : spec.warps() == 4      ? kLonePeerWait
                                                             : kPeerWait;
    return spec.warps() / 4.0 * each + kWgmmaStep + waiting_for_peer;
  }
  const bool is_slow = spec.core == Core::fma || spec.dtype == DType::f64;
  const double per_cycle = is_slow ? kFmaRate : kMmaByteRate / bytes_of(spec.dtype);
  const double line = is_slow ? kFmaLine : kMmaLine;
  const double lines = rows * spec.warps_n + columns * spec.warps_m;
  return (rows * columns + line * lines) * spec.tile_k / per_cycle;
}

/// A tile's line that straddles two cache lines takes two requests, and one that straddles sectors
/// takes a sector more.
double requests_for_line(int alignment) {
  return 1 + kStraddledLine * (1 - alignment / 128.0) + (alignment < 32 ? kStraddledSector : 0);
}

/// Returns the cycles for each of `busy` blocks to fetch one step from the L2 cache.
double fetching(const Spec& spec, const ProblemSize& sizes, double busy) {
  const double left =
      real(std::min<int64_t>(spec.tile_m, sizes.m)) * requests_for_line(sizes.alignments[0]);
  const double right = spec.tile_n * requests_for_line(sizes.alignments[1]) / spec.cluster_blocks;
  return (left + right) * spec.tile_k * bytes_of(spec.dtype) / 128 * busy * kL2Request;
}

}  // namespace

double cycles_of(const Tiling& tiling, const ProblemSize& sizes, int multiprocessors,
                 int resident_blocks) {
  const Spec& spec = tiling.spec;
  const int64_t blocks = tiling.work_tiles() * spec.cluster_blocks;
  const double waves = real(divide_up(blocks, multiprocessors));
  const double busy = real(blocks) / waves;
  const double together = std::min(waves, real(resident_blocks));
  const double steps = real(tiling.split_steps);

  const double bytes =
      (real(sizes.m) + real(sizes.n) * spec.products) * real(sizes.k) * bytes_of(spec.dtype);
  double reading = bytes * kMemoryByte / (waves * steps);
  // With few rows the memory is the limit, and it slows as more lines are read side by side.
  if (spec.core == Core::wgmma && spec.tile_m < kGroup)
    reading *= 1 + busy * spec.tile_n * kConcurrentLine;
  // Without TMA's deep pipeline, a step may wait for its own loads, unless other blocks fill the
  // time.
  if (spec.core != Core::wgmma)
    reading = std::max(reading, kLoadLatency / (spec.stages - 1) / together);
  const double gaps = spec.core == Core::fma && spec.warps() * together < 8 ? kLoneWarp : 1;
  const double step = slowest_of(multiplying(spec) * gaps, fetching(spec, sizes, busy), reading);

  const double area =
      real(std::min<int64_t>(spec.tile_m, divide_up(sizes.m, 16) * 16)) * spec.tile_n;
  const double merging = kMerge + area * (kMergeElement + kMergeContention * busy) +
                         kMergeColumn * spec.tile_n * real(tiling.splits);
  const double starting = spec.cluster_blocks > 1 ? kClusterStart : kStart;
  return starting + waves * (steps * step + kWave + kEpilogueElement * area) +
         (spec.is_split ? merging : 0);
}

}  // namespace ocblas::templates::gemm
