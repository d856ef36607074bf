#include "templates/gemm/planning/tiling.hpp"

#include <algorithm>
#include <cmath>

#include "templates/common/indexing.hpp"
#include "templates/gemm/box_writer.hpp"
#include "templates/gemm/planning/cost.hpp"
#include "templates/tuning/h100.hpp"

namespace ocblas::templates::gemm {
namespace {

namespace tuned = h100::gemm;
using tuned::Tile;

std::span<const Tile> tiles_for(const Spec& spec) {
  using Tiles = std::span<const Tile>;
  if (spec.core == Core::wgmma) return tuned::kWgmmaTiles;
  if (spec.dtype == DType::cf32)
    return spec.core == Core::fma ? Tiles(tuned::kCf32FmaTiles) : tuned::kCf32Bf16x6Tiles;
  if (spec.dtype == DType::cf64) {
    if (spec.core == Core::fma) return tuned::kCf64FmaTiles;
    return spec.uses_tma ? Tiles(tuned::kCf64TmaTiles) : tuned::kCf64MmaTiles;
  }
  if (spec.core == Core::bf16x6) return tuned::kBf16x6Tiles;
  if (spec.core == Core::mma && !spec.uses_tma && spec.has_structured_a())
    return tuned::kF64StructuredTiles;
  if (spec.uses_tma) return tuned::kF64TmaTiles;
  if (spec.dtype == DType::f64)
    return spec.core == Core::mma ? Tiles(tuned::kF64MmaTiles) : tuned::kF64FmaTiles;
  return spec.core == Core::mma ? Tiles(tuned::kMmaTiles) : tuned::kFmaTiles;
}

/// FP8 needs registers for a step's sums or its widened factors, beside the totals.
bool has_room_for_fp8(const Spec& spec) {
  return spec.uses_wgmma() ? spec.warps() <= 8 || spec.tile_n <= 128
                           : spec.tile_m * spec.tile_n <= 64 * spec.block_threads();
}

/// A thread has registers for only so many single elements on their way to shared memory. Two
/// products of bytes need a higher limit, or no tile would suit them.
bool has_room_for_singles(const Spec& spec) {
  const int most = spec.products > 1 && bytes_of(spec.dtype) == 1 ? 96 : 64;
  return spec.single_elements() == 0 || (spec.single_elements() <= most * spec.block_threads() &&
                                         spec.tile_m * spec.tile_n <= 128 * 64);
}

bool suits(const Spec& spec, const ProblemSize& sizes) {
  if (spec.stages < 2 || (kFp8Types.has(spec.dtype) && !has_room_for_fp8(spec))) return false;
  if (spec.uses_wgmma()) {
    // TMA is slow to fill rows with zeros. It loads a transposed A only in square boxes.
    const int64_t fewest_rows = std::max(
        spec.is_a_transposed || spec.has_structured_a() ? spec.tile_k : 16, sizes.m > 32   ? kGroup
                                                                            : sizes.m > 16 ? 32
                                                                                           : 16);
    return spec.columns() % kGroup == 0 &&
           (fewest_rows < kGroup ? spec.tile_m == fewest_rows : spec.tile_m >= kGroup);
  }
  // The largest tile of f64 has no registers for the addresses of A's two layouts.
  if (spec.dtype == DType::f64 && spec.a_structure.form == Form::symmetric &&
      spec.tile_m * spec.tile_n > 128 * 64)
    return false;
  const int warp_columns = spec.columns() / spec.warps_n;
  if (spec.core == Core::fma) return warp_columns >= (spec.tile_m / spec.warps_m >= 32 ? 16 : 32);
  return has_room_for_singles(spec) && warp_columns >= (bytes_of(spec.dtype) <= 2 ? 16 : 8);
}

int depth_of(const Spec& spec) {
  if (spec.core != Core::fma) return kLineBytes / bytes_of(spec.dtype);
  // A step of FMA is straight-line code, and the driver takes 0.1 s to compile 1,024 FMAs.
  return spec.reals() > 1 || spec.tile_m * spec.tile_n / spec.block_threads() > 64 ? 8 : 16;
}

Spec shaped(Spec spec, const Tile& shape, int cluster_blocks, const ptxgen::Target& target) {
  spec.tile_m = static_cast<uint16_t>(shape.m);
  spec.tile_n = static_cast<uint16_t>(shape.n);
  spec.warps_m = shape.warps_m & 15;
  spec.warps_n = shape.warps_n & 15;
  spec.tile_k = static_cast<uint8_t>(depth_of(spec));
  spec.cluster_blocks = cluster_blocks & 15;
  const int room = (target.shared_kib - (spec.uses_tma ? 1 : 0)) * 1024 - staging_bytes(spec) -
                   2 * spec.parts_bytes();
  const int most =
      target.has(ptxgen::kAsyncCopies) && spec.staged_elements() == 0 ? shape.stages : 2;
  spec.stages = std::min(room / spec.stage_bytes(), most) & 15;
  return spec;
}

}  // namespace

Tiling::Tiling(const Spec& its_spec, const ProblemSize& sizes, int64_t wanted_splits,
               int64_t its_unsplit_tiles)
    : spec(its_spec),
      rows(divide_up(sizes.m, spec.tile_m * spec.cluster_blocks)),
      columns(divide_up(sizes.n, spec.columns())),
      batch(sizes.batch),
      steps(divide_up(sizes.k, spec.tile_k)),
      split_steps(divide_up(steps, wanted_splits)),
      splits(divide_up(steps, split_steps)),
      unsplit_tiles(its_unsplit_tiles) {
  spec.is_split = splits > 1;
  if (spec.output_form == Form::general) return;
  // The tile scheduler unfolds this rectangle of squares into the triangle.
  const int64_t squares = divide_up(sizes.m, spec.square_side());
  rows = (squares | 1) * spec.square_side() / (spec.tile_m * spec.cluster_blocks);
  columns = divide_up(squares, 2) * spec.square_side() / spec.columns();
}

int64_t Tiling::merged_splits() const {
  if (splits <= tuned::kMostMergedSplits) return splits;
  return 4 * static_cast<int64_t>(std::ceil(std::sqrt(static_cast<double>(splits)) / 4));
}

int64_t Tiling::partial_bytes() const {
  return spec.is_split ? split_tiles() * splits * spec.cluster_blocks * spec.tile_m * spec.tile_n *
                             bytes_of(spec.accumulator_dtype())
                       : 0;
}

int64_t Tiling::tickets() const {
  return spec.is_split
             ? split_tiles() * spec.cluster_blocks * spec.finishing_warps() * (merges() + 1)
             : 0;
}

int resident_blocks(const Spec& spec, const ptxgen::Target& target) {
  if (spec.uses_tma) return 1;
  // From sm_80 on, the driver keeps 1 KiB for each block, which the block's limit leaves out.
  const int kept = target.has(ptxgen::kAsyncCopies) ? 1024 : 0;
  const int by_memory =
      (target.shared_kib * 1024 + kept) / (spec.stages * spec.stage_bytes() + kept);
  const int accumulator_words = spec.tile_m * spec.tile_n * bytes_of(spec.accumulator_dtype()) / 4;
  const int by_registers =
      (64 << 10) / (accumulator_words + 2 * spec.staged_elements() + 96 * spec.block_threads());
  return std::clamp(std::min(by_memory, by_registers), 1, 4);
}

Tiling best_tiling(const Spec& spec, const ProblemSize& sizes, const Hardware& hardware) {
  const bool has_pairs = spec.uses_wgmma() && spec.listed_arrays == 0 &&
                         std::min(hardware.max_cluster_blocks, hardware.multiprocessors) >= 2;
  std::optional<Tiling> best;
  const auto consider = [&](Tiling tiling, int resident) {
    tiling.cycles = cycles_of(tiling, sizes, hardware, resident);
    const bool fits = tiling.partial_bytes() <= kMaxPartialBytes && tiling.tickets() <= kMaxTickets;
    if (fits && (!best || tiling.cycles < best->cycles)) best = tiling;
    return tiling.cycles;
  };
  // Splitting the tiles of the last wave fills the multiprocessors that it would leave idle.
  const auto consider_splits = [&](const Spec& own) {
    const int resident = resident_blocks(own, hardware.card());
    const Tiling whole(own, sizes);
    const double cycles = consider(whole, resident);
    const int64_t wave = hardware.multiprocessors / own.cluster_blocks;
    const int64_t waves = whole.tiles() / wave;
    const int64_t last_tiles = whole.tiles() - waves * wave;
    const double without_last =
        cycles * static_cast<double>(waves) / static_cast<double>(waves + 1);
    if (is_triangular(own.a_structure.form) || last_tiles == 0 || waves >= tuned::kUnsplitWaves ||
        without_last > best.value().cycles)
      return;
    const int blocks_each = waves == 0 ? std::max(resident, 2) : 2;
    for (int64_t splits = std::min(whole.steps, wave * blocks_each / last_tiles); splits > 1;
         splits -= 1 + splits / 8)
      consider({own, sizes, splits, waves * wave}, resident);
  };
  for (const Tile& shape : tiles_for(spec)) {
    const Spec own = shaped(spec, shape, 1, hardware.target);
    if (!suits(own, sizes)) continue;
    consider_splits(own);
    if (has_pairs && sizes.m > shape.m && shape.n * spec.reals() >= 128)
      consider_splits(shaped(spec, shape, 2, hardware.target));
  }
  return best.value();
}

}  // namespace ocblas::templates::gemm
