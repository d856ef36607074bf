#include "templates/gemm/tiling.hpp"

#include <algorithm>

#include "templates/common/indexing.hpp"
#include "templates/gemm/box_writer.hpp"
#include "templates/gemm/cost.hpp"
#include "templates/tuning/h100.hpp"

namespace ocblas::templates::gemm {
namespace {

namespace tuned = h100::gemm;
using tuned::Tile;

std::span<const Tile> tiles_for(const Spec& spec) {
  if (spec.core == Core::wgmma) return tuned::kWgmmaTiles;
  const bool is_f64 = spec.dtype == DType::f64;
  if (spec.core == Core::mma) return is_f64 ? tuned::kF64MmaTiles : tuned::kMmaTiles;
  return is_f64 ? std::span<const Tile>(tuned::kF64FmaTiles) : tuned::kFmaTiles;
}

bool suits(const Tile& shape, const Spec& spec, const ProblemSize& sizes) {
  if (spec.core != Core::wgmma) return true;
  // TMA is slow to fill rows with zeros. It loads a transposed A only 64 rows at a time.
  const int64_t fewest_rows = spec.is_a_transposed || sizes.m > 32 ? kGroup
                              : sizes.m > 16                       ? 32
                                                                   : 16;
  return shape.n % (kGroup * spec.products) == 0 &&
         (fewest_rows < kGroup ? shape.m == fewest_rows : shape.m >= kGroup);
}

int depth_of(const Spec& spec) {
  const int bytes = bytes_of(spec.dtype);
  if (spec.core == Core::wgmma) return kLineBytes / bytes;
  // A step of FMA is straight-line code, and the driver takes 0.1 s to compile 1,024 FMAs.
  if (spec.core == Core::fma) return spec.tile_m * spec.tile_n / spec.block_threads() > 64 ? 8 : 16;
  return bytes == 2 ? 32 : 16;
}

Spec shaped(Spec spec, const Tile& shape, int cluster_blocks, const ptxgen::Target& target) {
  spec.tile_m = static_cast<uint16_t>(shape.m);
  spec.tile_n = static_cast<uint16_t>(shape.n);
  spec.warps_m = shape.warps_m & 15;
  spec.warps_n = shape.warps_n & 15;
  spec.tile_k = static_cast<uint8_t>(depth_of(spec));
  spec.cluster_blocks = cluster_blocks & 15;
  const int room = target.shared_kib * 1024 - 1024 - staging_bytes(spec);
  const int most_copied = !target.has(ptxgen::kAsyncCopies) ? 2 : spec.tile_k == 8 ? 4 : 3;
  spec.stages = (std::min(room / spec.stage_bytes(),
                          spec.core == Core::wgmma ? tuned::kMostWgmmaStages : most_copied)) &
                15;
  return spec;
}

}  // namespace

Tiling::Tiling(const Spec& its_spec, const ProblemSize& sizes, int64_t wanted_splits)
    : spec(its_spec),
      rows(divide_up(sizes.m, spec.tile_m * spec.cluster_blocks)),
      columns(divide_up(sizes.n, spec.columns())),
      batch(sizes.batch),
      steps(divide_up(sizes.k, spec.tile_k)),
      split_steps(divide_up(steps, wanted_splits)),
      splits(divide_up(steps, split_steps)) {
  spec.is_split = splits > 1;
}

int64_t Tiling::partial_bytes() const {
  return spec.is_split ? work_tiles() * spec.cluster_blocks * spec.tile_m * spec.tile_n *
                             bytes_of(spec.accumulator_dtype())
                       : 0;
}

int resident_blocks(const Spec& spec, const ptxgen::Target& target) {
  constexpr int kFitted = 4;
  if (spec.core == Core::wgmma) return 1;
  // With ample shared memory, the model's other figures were fitted to this one for every tile.
  if (target.shared_kib >= 128) return kFitted;
  // From sm_80 on, the driver keeps 1 KiB for each block, which the block's limit leaves out.
  const int kept = target.has(ptxgen::kAsyncCopies) ? 1024 : 0;
  const int each = spec.stages * spec.stage_bytes() + kept;
  return std::clamp((target.shared_kib * 1024 + kept) / each, 1, kFitted);
}

Tiling best_tiling(const Spec& spec, const ProblemSize& sizes, const Hardware& hardware) {
  const bool has_pairs = spec.core == Core::wgmma &&
                         std::min(hardware.max_cluster_blocks, hardware.multiprocessors) >= 2;
  std::optional<Tiling> best;
  const auto consider = [&](const Tile& shape, int cluster_blocks) {
    const Spec own = shaped(spec, shape, cluster_blocks, hardware.target);
    const int64_t tiles = Tiling(own, sizes, 1).work_tiles() * cluster_blocks;
    const int resident = resident_blocks(own, hardware.target);
    const int64_t most_splits = std::max<int64_t>(hardware.multiprocessors * resident / tiles, 1);
    for (int64_t splits = 1; splits <= most_splits; splits += 1 + splits / 8) {
      Tiling tiling(own, sizes, splits);
      if (tiling.partial_bytes() > kMaxPartialBytes ||
          (splits > 1 && tiles * own.finishing_warps() > kMaxTickets))
        break;
      tiling.cycles = cycles_of(tiling, sizes, hardware.multiprocessors, resident);
      if (!best || tiling.cycles < best->cycles) best = tiling;
    }
  };
  for (const Tile& shape : tiles_for(spec)) {
    if (!suits(shape, spec, sizes)) continue;
    consider(shape, 1);
    if (has_pairs && sizes.m > shape.m && shape.n >= 128) consider(shape, 2);
  }
  return best.value();
}

}  // namespace ocblas::templates::gemm
