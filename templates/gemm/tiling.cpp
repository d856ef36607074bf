#include "templates/gemm/tiling.hpp"

#include <algorithm>
#include <cmath>

#include "ptxgen/tensor_map.hpp"
#include "templates/axes.hpp"
#include "templates/gemm/panel.hpp"
#include "templates/gemm/walks.hpp"

namespace ocblas::templates::gemm {
namespace {

// The figures here are fitted to an H100. Times are in cycles.

struct Shape {
  int m;
  int n;
  int warps_m;
  int warps_n;
  double efficiency;  ///< its share of the core's peak, when memory keeps up
};

constexpr auto kWarpgroupShapes = std::to_array<Shape>({{128, 256, 8, 1, 1},
                                                        {128, 192, 8, 1, 0.97},
                                                        {128, 128, 8, 1, 0.9},
                                                        {128, 64, 8, 1, 0.65},
                                                        {64, 256, 4, 1, 0.85},
                                                        {64, 128, 4, 1, 0.7},
                                                        {64, 64, 4, 1, 0.5}});
constexpr auto kWarpShapes =
    std::to_array<Shape>({{128, 128, 2, 2, 1}, {64, 64, 2, 2, 0.6}, {16, 128, 1, 4, 0.3}});
constexpr auto kWideWarpShapes =
    std::to_array<Shape>({{128, 128, 2, 4, 1}, {64, 64, 2, 2, 0.8}, {16, 128, 1, 4, 0.5}});
constexpr auto kThreadShapes =
    std::to_array<Shape>({{128, 128, 2, 2, 1}, {64, 64, 2, 2, 0.7}, {16, 256, 1, 4, 0.6}});

std::span<const Shape> shapes_for(const Spec& spec) {
  if (spec.core == Core::warpgroup) return kWarpgroupShapes;
  // Sums in f64 take twice the registers.
  if (spec.core == Core::fma)
    return std::span(kThreadShapes).subspan(spec.dtype == DType::f64 ? 1 : 0);
  return spec.dtype == DType::f64 ? kWideWarpShapes : kWarpShapes;
}

/// For each multiprocessor and cycle.
double multiply_adds(const Spec& spec) {
  if (spec.core == Core::fma || spec.dtype == DType::f64) return 110;
  return (spec.core == Core::warpgroup ? 4096.0 : 2400.0) / bytes_of(spec.dtype);
}

int stage_bytes(const Spec& spec) {
  if (spec.core == Core::warpgroup)
    return (spec.tile_m + spec.tile_n) * ptxgen::TensorMap::kBoxBytes;
  return Panel(spec, 0).bytes + spec.products * Panel(spec, 1).bytes;
}

Spec shaped(Spec spec, const Shape& shape, int cluster_blocks, const ptxgen::Target& target) {
  const bool is_warpgroup = spec.core == Core::warpgroup;
  const int bytes = bytes_of(spec.dtype);
  spec.tile_m = static_cast<uint16_t>(shape.m);
  spec.tile_n = static_cast<uint16_t>(shape.n);
  spec.tile_k = static_cast<uint8_t>(is_warpgroup                            ? 128 / bytes
                                     : spec.core == Core::warp && bytes == 2 ? 32
                                                                             : 16);
  spec.warps_m = shape.warps_m & 15;
  spec.warps_n = shape.warps_n & 15;
  spec.cluster_blocks = cluster_blocks & 15;
  const int staging = spec.boxed_outputs == 0 ? 0 : spec.warps() * kWarpStagingBytes;
  const int most_stages = is_warpgroup ? 8 : target.has(ptxgen::kAsyncCopies) ? 3 : 2;
  spec.stages =
      std::min((target.shared_kib * 1024 - staging - 256) / stage_bytes(spec), most_stages) & 15;
  spec.resident_blocks = 1 & 7;
  return spec;
}

double cycles_of(const Tiling& tiling, const Shape& shape, const Sizes& sizes,
                 const Hardware& hardware) {
  const Spec& spec = tiling.spec;
  const auto real = [](int64_t number) { return static_cast<double>(number); };
  const double blocks = real(tiling.items() * spec.cluster_blocks);
  const double busy = std::min<double>(blocks, hardware.multiprocessors);
  const double area = shape.m * shape.n;
  const double multiplying = area * spec.tile_k / (multiply_adds(spec) * shape.efficiency);
  const double lines =
      real(std::min<int64_t>(shape.m, sizes.m)) +
      real(std::min<int64_t>(shape.n, sizes.n * spec.products)) / spec.cluster_blocks;
  const double fetching = lines * spec.tile_k * bytes_of(spec.dtype) /
                          std::min(48.0, 24.0 * hardware.multiprocessors / busy);
  const double finishing = 500 + area / 24;
  const double used_area = real(std::min<int64_t>(shape.m, (sizes.m + 15) / 16 * 16)) * shape.n;
  const double merging = spec.is_split ? 2500 + used_area / 10 * real(tiling.parts + 1) : 0;
  const double waves = std::ceil(blocks / hardware.multiprocessors);
  return waves * (real(tiling.part_steps) * std::max(multiplying, fetching) + finishing + merging) +
         (spec.cluster_blocks > 1 ? 600 : 0);
}

}  // namespace

Tiling::Tiling(const Spec& its_spec, const Sizes& sizes, int64_t wanted_parts)
    : spec(its_spec),
      rows(divide_up(sizes.m, spec.tile_m * spec.cluster_blocks)),
      columns(divide_up(sizes.n, spec.columns())),
      batch(sizes.batch),
      steps(divide_up(sizes.k, spec.tile_k)),
      part_steps(divide_up(steps, wanted_parts)),
      parts(divide_up(steps, part_steps)) {
  spec.is_split = parts > 1;
}

int64_t Tiling::record_bytes() const {
  return spec.is_split ? items() * spec.cluster_blocks * spec.tile_m * spec.tile_n *
                             bytes_of(spec.sum_dtype())
                       : 0;
}

Tiling best_tiling(const Spec& spec, const Sizes& sizes, const Hardware& hardware) {
  const bool is_warpgroup = spec.core == Core::warpgroup;
  std::optional<Tiling> best;
  double best_cycles = HUGE_VAL;
  const auto consider = [&](const Shape& shape, int cluster_blocks) {
    const Spec own = shaped(spec, shape, cluster_blocks, hardware.target);
    const int64_t tiles = Tiling(own, sizes, 1).items() * cluster_blocks;
    // Several blocks of the other cores share a multiprocessor.
    const int64_t most_parts =
        std::max<int64_t>(hardware.multiprocessors * (is_warpgroup ? 1 : 2) / tiles, 1);
    for (int64_t parts = 1; parts <= most_parts; parts += 1 + parts / 8) {
      const Tiling tiling(own, sizes, parts);
      if (tiling.record_bytes() > kMaxRecordBytes ||
          (parts > 1 && tiles * own.warps() > kMaxTickets))
        break;
      const double cycles = cycles_of(tiling, shape, sizes, hardware);
      if (cycles >= best_cycles) continue;
      best = tiling;
      best_cycles = cycles;
    }
  };
  for (const Shape& shape : shapes_for(spec)) {
    if (is_warpgroup && shape.n / spec.products % 64 != 0) continue;
    consider(shape, 1);
    if (is_warpgroup && sizes.m > shape.m && shape.n >= 128) consider(shape, 2);
  }
  return best.value();
}

}  // namespace ocblas::templates::gemm
