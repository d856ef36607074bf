#include "templates/gemm/plan.hpp"

#include <algorithm>
#include <numeric>

#include "ptxgen/text.hpp"
#include "templates/common/elements.hpp"
#include "templates/common/indexing.hpp"
#include "templates/gemm/parameters.hpp"
#include "templates/gemm/planning/kernel_choice.hpp"
#include "templates/tuning/h100.hpp"

namespace ocblas::templates::gemm {
namespace {

namespace tuned = h100::gemm;
using Matrix = Layout::Matrix;

}  // namespace

// Alignment is judged by the strides alone, since a result may depend on no more of an address than
// its last four bits.
ProblemSize sizes_of(const Layout& layout) {
  const auto alignment_of = [&](size_t factor) {
    const Matrix matrix = layout.matrix(factor);
    const int64_t step = matrix.strides[matrix.is_transposed() ? 0 : 1] * matrix.bytes |
                         ptxgen::TensorMap::kBoxBytes;
    return static_cast<int>(step & -step);
  };
  return {layout.m, layout.n, layout.k, layout.batch_count(), {alignment_of(0), alignment_of(1)}};
}

// In 16 bits, tensor cores are faster on an aligned matrix that lies across k, unless it is narrow.
bool is_faster_as_reduction(const Layout& layout) {
  if (std::min(layout.m, layout.n) > 1) return false;
  const Matrix matrix = layout.matrix(layout.m == 1 ? 1 : 0);
  return matrix.bytes > 2 || !matrix.is_transposed() || !matrix.has_lines(1, kVectorBytes) ||
         (matrix.sizes[1] <= kGroup && layout.k >= 1 << 14);
}

Plan::Plan(const Problem& problem, const Hardware& hardware)
    : hardware_(hardware),
      first_output_(problem.first_output),
      layout_(problem),
      sizes_(sizes_of(layout_)),
      tiling_(choose_tiling(problem, layout_, sizes_, hardware)) {}

int64_t Plan::blocks() const {
  // Work tiles and steps are counted in 31 bits.
  const int64_t most = std::max(tiling_.work_tiles() * spec().cluster_blocks, tiling_.steps);
  if (most > ptxgen::kMaxGridBlocks) return most;
  if (!spec().uses_tma) return tiling_.work_tiles();
  return clusters() * spec().cluster_blocks;
}

// The tiles are dealt round the clusters, down each column. If the last row of them leaves a
// warpgroup idle, a count that is coprime to the rows gives every cluster its share of that row.
int64_t Plan::clusters() const {
  const Spec& own = spec();
  const int64_t tiles = tiling_.work_tiles();
  const int64_t most = std::min<int64_t>(tiles, hardware_.multiprocessors / own.cluster_blocks);
  const bool has_quick_row = own.core == Core::wgmma && own.cluster_blocks == 1 && !own.is_split &&
                             tiling_.rows * own.tile_m - layout_.m >= kGroup &&
                             band_height() == tiling_.rows;
  if (!has_quick_row || tiles == most) return most;
  for (int64_t count = most; count > 0 && divide_up(tiles, count) == divide_up(tiles, most);
       --count) {
    if (std::gcd(count, tiling_.rows) == 1) return count;
  }
  return most;
}

std::string summary_of(const ProblemSize& sizes, DType dtype) {
  return format_text("product {} x {} x {} of {}, batch {}", sizes.m, sizes.n, sizes.k,
                     name_of(dtype), sizes.batch);
}

std::string Plan::summary() const {
  const Spec& spec = tiling_.spec;
  return format_text("{}: {}, tile {} x {} x {}, stages {}, cluster {}, split-k {}{}",
                     summary_of(sizes_, spec.dtype), name_of(spec.core), spec.tile_m, spec.tile_n,
                     spec.tile_k, int{spec.stages}, int{spec.cluster_blocks}, tiling_.splits,
                     tiling_.unsplit_tiles == 0 ? "" : " in the last wave");
}

Layout::Mapping Plan::mapping_of(size_t array) const {
  const Spec& own = spec();
  const bool is_factor = array <= own.products;
  const bool is_transposed = is_factor && own.is_transposed(array);
  Layout::Mapping mapping = layout_.mapping(layout_.matrix(array), is_transposed ? 1 : 0).value();
  mapping.map.box_rows =
      is_factor ? lines_in_box(own.tile_of(array)) / (array == 0 ? 1 : own.cluster_blocks) : 16;
  if (array == 0 && own.has_structured_a()) mapping.map.box_rows = own.tile_k;
  mapping.map.has_l2_promotion =
      is_factor && own.tile_m < kGroup && mapping.map.stride_bytes[0] % 256 == 0;
  mapping.map.rounds_to_tf32 = is_factor && own.dtype == DType::f32 && own.core == Core::wgmma;
  return mapping;
}

int64_t Plan::band_height() const {
  // The tiles of a triangular factor must come nearly in the order of their lengths.
  if (is_triangular(spec().a_structure.form))
    return std::max<int64_t>(tiling_.rows / tuned::kTriangleBands, 1);
  return std::min<int64_t>(std::max(tuned::kBandRows / (spec().tile_m * spec().cluster_blocks), 1),
                           tiling_.rows);
}

void Plan::write(KernelArguments& arguments, std::span<const ptxgen::Type> scalar_types,
                 std::vector<MapArgument>& maps) const {
  const Spec& own = spec();
  Parameters<ArgumentPacker> parameters{};
  maps.clear();
  for (size_t array = 0; own.uses_tma && array < layout_.arrays(); ++array) {
    const bool is_mapped = array >= first_output_ && own.is_mapped(array - first_output_);
    if (array < own.first_mapped_factor() || (array > own.products && !is_mapped)) continue;
    const auto [map, batch_unit] = mapping_of(array);
    const std::span<const int64_t> strides = layout_.matrix(array).batch_strides;
    for (size_t axis = 0; axis < strides.size(); ++axis)
      parameters.map_steps.at(maps.size())[axis] = strides[axis] / batch_unit;
    maps.push_back({array, map});
  }

  const int64_t height = band_height();
  parameters.splits = tiling_.splits;
  parameters.merged_splits = tiling_.merged_splits();
  parameters.merges = tiling_.merges();
  parameters.unsplit_tiles = tiling_.unsplit_tiles;
  parameters.m = layout_.m;
  parameters.n = layout_.n;
  parameters.k = layout_.k;
  parameters.steps = tiling_.steps;
  parameters.split_steps = tiling_.split_steps;
  parameters.whole_bands = tiling_.rows / height;
  parameters.tiles_in_matrix = tiling_.rows * tiling_.columns;
  parameters.tiles_in_band = height * tiling_.columns;
  parameters.band_height = height;
  parameters.last_band_height = std::max<int64_t>(tiling_.rows % height, 1);
  parameters.batch = layout_.batch_divisors();
  parameters.work_tiles = tiling_.work_tiles();
  parameters.clusters = blocks() / own.cluster_blocks;
  ArgumentPacker packer = arguments.packer(scalar_types, layout_.arrays());
  parameters.walk(packer, own);
  layout_.write_arrays(arguments);
}

}  // namespace ocblas::templates::gemm
