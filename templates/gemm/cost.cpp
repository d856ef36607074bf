#include "templates/gemm/cost.hpp"

#include <algorithm>
#include <cmath>

#include "templates/axes.hpp"

namespace ocblas::templates::gemm {
namespace {

double real(int64_t number) { return static_cast<double>(number); }

/// Limits that are close to each other slow each other down. Unlike pow, these steps give the same
/// bits on every host, and so the same plan.
double slowest_of(double a, double b, double c) {
  return std::sqrt(std::sqrt(a * a * a * a + b * b * b * b + c * c * c * c));
}

/// One step of a block that has the multiprocessor to itself.
double multiplying(const Spec& spec) {
  const double rows = spec.tile_m;
  const double columns = spec.tile_n;
  if (spec.core == Core::warpgroup) {
    // Narrow tiles are bound by reading shared memory.
    const double each = std::max(1.86 * columns, 1.24 * (64 + columns));
    const double waiting_for_peer = spec.cluster_blocks == 1 ? 0 : spec.warps() == 4 ? 80 : 12;
    return spec.warps() / 4.0 * each + 29 + waiting_for_peer;
  }
  const bool is_slow = spec.core == Core::fma || spec.dtype == DType::f64;
  const double per_cycle = is_slow ? 128 : 2400.0 / bytes_of(spec.dtype);
  // Each line of a warp's part costs about as much to load as so many sums do to add to.
  const double line = is_slow ? 4 : 16;
  const double lines = rows * spec.warps_n + columns * spec.warps_m;
  return (rows * columns + line * lines) * spec.tile_k / per_cycle;
}

/// A line that lies across two of the cache's takes two requests, and one across sectors a sector
/// more.
double requests_for_line(int alignment) {
  return 1 + 0.69 * (1 - alignment / 128.0) + (alignment < 32 ? 0.5 : 0);
}

/// One step of each of `busy` blocks, from the L2 cache.
double fetching(const Spec& spec, const Sizes& sizes, double busy) {
  const double left =
      real(std::min<int64_t>(spec.tile_m, sizes.m)) * requests_for_line(sizes.alignments[0]);
  const double right = spec.tile_n * requests_for_line(sizes.alignments[1]) / spec.cluster_blocks;
  return (left + right) * spec.tile_k * bytes_of(spec.dtype) / 128 * busy * 0.0184;
}

}  // namespace

double cycles_of(const Tiling& tiling, const Sizes& sizes, int multiprocessors,
                 int resident_blocks) {
  const Spec& spec = tiling.spec;
  const int64_t blocks = tiling.items() * spec.cluster_blocks;
  const double waves = real(divide_up(blocks, multiprocessors));
  const double busy = real(blocks) / waves;
  const double together = std::min(waves, real(resident_blocks));
  const double steps = real(tiling.part_steps);

  const double bytes =
      (real(sizes.m) + real(sizes.n) * spec.products) * real(sizes.k) * bytes_of(spec.dtype);
  double reading = bytes * 6e-4 / (waves * steps);
  // With few rows the memory is the limit, and it slows as more lines are read side by side.
  if (spec.core == Core::warpgroup && spec.tile_m < kGroup)
    reading *= 1 + busy * spec.tile_n * 2e-6;
  // Without TMA's long ring, a step may wait for its own loads, unless other blocks fill the time.
  if (spec.core != Core::warpgroup)
    reading = std::max(reading, 1500.0 / (spec.stages - 1) / together);
  // One warp alone on each scheduler leaves gaps.
  const double gaps = spec.core == Core::fma && spec.warps() * together < 8 ? 1.15 : 1;
  const double step = slowest_of(multiplying(spec) * gaps, fetching(spec, sizes, busy), reading);

  const double area =
      real(std::min<int64_t>(spec.tile_m, divide_up(sizes.m, 16) * 16)) * spec.tile_n;
  const double merging =
      1050 + area * (0.06 + 0.002 * busy) + 3.5 * spec.tile_n * real(tiling.parts);
  const double starting = spec.cluster_blocks > 1 ? 3400 : 2500;
  return starting + waves * (steps * step + 300 + 0.08 * area) + (spec.is_split ? merging : 0);
}

}  // namespace ocblas::templates::gemm
