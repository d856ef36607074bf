#include "templates/gemm/planning/cost.hpp"

#include <algorithm>
#include <cmath>

#include "templates/common/indexing.hpp"
#include "templates/tuning/cards.hpp"

namespace ocblas::templates::gemm {
namespace {

using namespace h100::gemm::cycles;

constexpr CardRates kH100 = rates_of(90);

double real(int64_t number) { return static_cast<double>(number); }

/// Returns a smooth maximum, since limits that are close to each other slow each other down. Unlike
/// pow, these operations give the same bits on every host, and so the same plan.
template <class... Limits>
double slowest_of(Limits... limits) {
  return std::sqrt(std::sqrt((... + (limits * limits * limits * limits))));
}

const Kernel& figures_of(const Spec& spec) {
  if (spec.uses_wgmma()) return spec.core == Core::wgmma ? kWgmma : kBf16x6;
  if (spec.core == Core::fma) return kFma;
  return real_dtype(spec.dtype) != DType::f64 ? kMma : spec.uses_tma ? kF64Tma : kF64Mma;
}

/// Returns how many times as long a multiply-add takes as where the figures were measured.
double arithmetic_slowness(const Spec& spec, const CardRates& card) {
  if (spec.uses_wgmma()) return 1;
  if (real_dtype(spec.dtype) == DType::f64) return kH100.f64 / card.f64;
  if (spec.core == Core::fma) return kH100.fma / card.fma;
  return kH100.mma / card.mma * (spec.widens_fp8 ? 2 : bytes_of(spec.dtype)) / 2;
}

double memory_slowness(const Hardware& hardware) {
  return kH100.memory_bytes * kH100Multiprocessors /
         (rates_of(hardware.card().sm).memory_bytes * hardware.multiprocessors);
}

/// Returns the cycles to multiply one step, where `together` blocks share a multiprocessor.
double multiplying(const Spec& spec, const CardRates& card, double together) {
  const Kernel& own = figures_of(spec);
  const double rows = spec.uses_wgmma() ? 16 * spec.warps() : spec.tile_m;
  // A complex product is a real one of twice the width and depth.
  const double columns = spec.tile_n * spec.reals();
  const double lines = spec.core == Core::wgmma    ? rows / kGroup * (kGroup + columns)
                       : spec.core == Core::bf16x6 ? rows + columns
                                                   : rows * spec.warps_n + columns * spec.warps_m;
  // The figures for wgmma are of 16-bit factors, and a step of any other type takes as long.
  const double depth = spec.core == Core::wgmma ? kLineBytes / 2 : spec.tile_k * spec.reals();
  const double arithmetic = own.multiply_add * arithmetic_slowness(spec, card) * rows * columns;
  const double alone = depth * slowest_of(arithmetic, own.shared_element * lines) + own.step +
                       own.single_element * spec.single_elements();
  const double waiting_for_peer = spec.cluster_blocks == 1 ? 0
                                  : spec.warps() == 4      ? kLonePeerWait
                                                           : kPeerWait;
  return alone * (1 + own.lone_warp * 4 / (spec.warps() * together)) + waiting_for_peer;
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
  return (left + right) * spec.tile_k * bytes_of(spec.dtype) / 128 * busy *
         figures_of(spec).l2_request;
}

/// Returns how many times as long memory takes for this kernel's pattern of reads as for a stream.
double reading_slowness(const Spec& spec, double busy) {
  if (spec.uses_tma && spec.tile_m < kGroup) return 1 + busy * spec.tile_n * kConcurrentLine;
  return spec.core == Core::fma && !spec.is_b_transposed ? 1 + kNarrowRead : 1;
}

double at_power_limit(const Spec& spec) {
  if (spec.core == Core::mma && spec.uses_tma) return kF64TmaPower;
  return spec.cluster_blocks > 1 ? kClusterPower : 1;
}

}  // namespace

double cycles_of(const Tiling& tiling, const ProblemSize& sizes, const Hardware& hardware,
                 int resident_blocks) {
  const Spec& spec = tiling.spec;
  const Kernel& own = figures_of(spec);
  const int64_t whole_blocks = tiling.unsplit_tiles * spec.cluster_blocks;
  const int64_t last_blocks = tiling.split_tiles() * tiling.splits * spec.cluster_blocks;
  const double whole_waves = std::round(real(whole_blocks) / hardware.multiprocessors);
  const double last_waves = real(divide_up(last_blocks, hardware.multiprocessors));
  const double waves = whole_waves + last_waves;
  const double busy = real(whole_blocks + last_blocks) / waves;
  const double together = std::min(waves, real(resident_blocks));
  double steps = whole_waves * real(tiling.steps) + last_waves * real(tiling.split_steps);
  // A triangle's short tiles make up for its long ones, once there are waves enough.
  if (is_triangular(spec.a_structure.form)) {
    const double mean = (real(tiling.steps) + real(spec.tile_m) / spec.tile_k) / 2;
    steps = std::max(real(tiling.steps), mean * real(last_blocks) / hardware.multiprocessors);
  }

  const double element = real(sizes.batch) * bytes_of(spec.dtype) * memory_slowness(hardware);
  const double reading =
      (real(sizes.m) + real(sizes.n) * spec.products) * real(sizes.k) * element * kReadByte;
  const double writing = real(sizes.m) * real(sizes.n) * element * kWrittenByte;
  // Without TMA, a step may wait for its own loads, unless other blocks fill the time.
  const double step = slowest_of(
      multiplying(spec, rates_of(hardware.card().sm), together), fetching(spec, sizes, busy),
      reading * reading_slowness(spec, busy) / steps, own.latency / (spec.stages - 1) / together);

  const double area = real(std::min<int64_t>(spec.tile_m, divide_up(sizes.m, 16) * 16)) *
                      spec.tile_n * spec.reals();
  const double contending = real(std::min<int64_t>(last_blocks, hardware.multiprocessors));
  const double merging =
      own.merge + last_waves * area * (own.merge_element + kMergeContention * contending) +
      own.merge_column * spec.tile_n * real(tiling.merged_splits() + tiling.merges() - 1) +
      (tiling.merges() > 1 ? kSecondMerge : 0);
  const double cycles =
      own.start + (spec.cluster_blocks > 1 ? kClusterStart : 0) +
      slowest_of(steps * step + waves * (own.wave + own.element * area), reading + writing) +
      (spec.is_split ? merging : 0);
  const double for_last_wave = whole_blocks == 0               ? 1
                               : whole_waves < resident_blocks ? kUnevenLastWave
                                                               : kSplitLastWave;
  return cycles * for_last_wave * (cycles > kPowerLimited ? at_power_limit(spec) : 1);
}

double cycles_to_copy(double bytes, const Hardware& hardware) {
  return kCopyLaunch + kCopyByte * bytes * memory_slowness(hardware);
}

}  // namespace ocblas::templates::gemm
