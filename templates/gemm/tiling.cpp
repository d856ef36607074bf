#include "templates/gemm/tiling.hpp"

#include <algorithm>

#include "templates/axes.hpp"
#include "templates/gemm/cost.hpp"
#include "templates/gemm/panel.hpp"
#include "templates/gemm/ring.hpp"

namespace ocblas::templates::gemm {
namespace {

// These are tuned on an H100.

struct Shape {
  int m;
  int n;
  int warps_m;
  int warps_n;
};

constexpr auto kWarpgroupShapes = std::to_array<Shape>({{128, 256, 8, 1},
                                                        {128, 192, 8, 1},
                                                        {128, 128, 8, 1},
                                                        {128, 64, 8, 1},
                                                        {192, 192, 12, 1},
                                                        {192, 128, 12, 1},
                                                        {64, 256, 4, 1},
                                                        {64, 192, 4, 1},
                                                        {64, 128, 4, 1},
                                                        {64, 64, 4, 1},
                                                        {32, 256, 4, 1},
                                                        {32, 128, 4, 1},
                                                        {32, 64, 4, 1},
                                                        {16, 256, 4, 1},
                                                        {16, 128, 4, 1},
                                                        {16, 64, 4, 1}});
constexpr auto kWarpShapes =
    std::to_array<Shape>({{128, 128, 2, 2}, {64, 64, 2, 2}, {16, 128, 1, 4}});
constexpr auto kThreadShapes = std::to_array<Shape>(
    {{128, 256, 2, 4}, {128, 128, 2, 2}, {128, 64, 2, 2}, {64, 64, 2, 2}, {16, 256, 1, 4}});
// Sums in f64 take twice the registers.
constexpr auto kF64WarpShapes =
    std::to_array<Shape>({{128, 64, 2, 2}, {64, 64, 2, 2}, {16, 128, 1, 4}});

std::span<const Shape> shapes_for(const Spec& spec) {
  if (spec.core == Core::warpgroup) return kWarpgroupShapes;
  if (spec.core == Core::fma)
    return std::span(kThreadShapes).subspan(spec.dtype == DType::f64 ? 3 : 0);
  return spec.dtype == DType::f64 ? kF64WarpShapes : kWarpShapes;
}

bool suits(const Shape& shape, const Spec& spec, const Sizes& sizes) {
  if (spec.core != Core::warpgroup) return true;
  // TMA is slow to fill rows with zeros. It loads a turned A only 64 rows at a time.
  const int64_t fewest_rows = spec.is_a_transposed || sizes.m > 32 ? kGroup
                              : sizes.m > 16                       ? 32
                                                                   : 16;
  return shape.n % (kGroup * spec.products) == 0 &&
         (fewest_rows < kGroup ? shape.m == fewest_rows : shape.m >= kGroup);
}

int depth_of(const Spec& spec) {
  const int bytes = bytes_of(spec.dtype);
  if (spec.core == Core::warpgroup) return kLineBytes / bytes;
  // A step of FMA is straight code, and 1,024 of them take the driver 0.1 s.
  if (spec.core == Core::fma) return spec.tile_m * spec.tile_n / spec.block_threads() > 64 ? 8 : 16;
  return bytes == 2 ? 32 : 16;
}

int bytes_in_stage(const Spec& spec) {
  if (spec.core == Core::warpgroup) return stage_bytes(spec);
  return Panel(spec, 0).bytes + spec.products * Panel(spec, 1).bytes;
}

Spec shaped(Spec spec, const Shape& shape, int cluster_blocks, const ptxgen::Target& target) {
  spec.tile_m = static_cast<uint16_t>(shape.m);
  spec.tile_n = static_cast<uint16_t>(shape.n);
  spec.warps_m = shape.warps_m & 15;
  spec.warps_n = shape.warps_n & 15;
  spec.tile_k = static_cast<uint8_t>(depth_of(spec));
  spec.cluster_blocks = cluster_blocks & 15;
  const int room = target.shared_kib * 1024 - 1024 - staging_bytes(spec);
  const int most_copied = !target.has(ptxgen::kAsyncCopies) ? 2 : spec.tile_k == 8 ? 4 : 3;
  spec.stages =
      (std::min(room / bytes_in_stage(spec), spec.core == Core::warpgroup ? 12 : most_copied)) & 15;
  return spec;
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

int resident_blocks(const Spec& spec, const ptxgen::Target& target) {
  constexpr int kFitted = 4;
  if (spec.core == Core::warpgroup) return 1;
  // With ample shared memory, the model's other figures were fitted to this one for every tile.
  if (target.shared_kib >= 128) return kFitted;
  // From sm_80 on, the driver keeps 1 KiB for each block, which the block's limit leaves out.
  const int kept = target.has(ptxgen::kAsyncCopies) ? 1024 : 0;
  const int each = spec.stages * bytes_in_stage(spec) + kept;
  return std::clamp((target.shared_kib * 1024 + kept) / each, 1, kFitted);
}

Tiling best_tiling(const Spec& spec, const Sizes& sizes, const Hardware& hardware) {
  const bool has_pairs = spec.core == Core::warpgroup &&
                         std::min(hardware.max_cluster_blocks, hardware.multiprocessors) >= 2;
  std::optional<Tiling> best;
  const auto consider = [&](const Shape& shape, int cluster_blocks) {
    const Spec own = shaped(spec, shape, cluster_blocks, hardware.target);
    const int64_t tiles = Tiling(own, sizes, 1).items() * cluster_blocks;
    const int resident = resident_blocks(own, hardware.target);
    const int64_t most_parts = std::max<int64_t>(hardware.multiprocessors * resident / tiles, 1);
    for (int64_t parts = 1; parts <= most_parts; parts += 1 + parts / 8) {
      Tiling tiling(own, sizes, parts);
      if (tiling.record_bytes() > kMaxRecordBytes ||
          (parts > 1 && tiles * own.finishing_warps() > kMaxTickets))
        break;
      tiling.cycles = cycles_of(tiling, sizes, hardware.multiprocessors, resident);
      if (!best || tiling.cycles < best->cycles) best = tiling;
    }
  };
  for (const Shape& shape : shapes_for(spec)) {
    if (!suits(shape, spec, sizes)) continue;
    consider(shape, 1);
    if (has_pairs && sizes.m > shape.m && shape.n >= 128) consider(shape, 2);
  }
  return best.value();
}

}  // namespace ocblas::templates::gemm
