#include "templates/gemm/plan.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "ptxgen/text.hpp"
#include "templates/common/elements.hpp"
#include "templates/common/indexing.hpp"
#include "templates/gemm/cost.hpp"
#include "templates/gemm/parameters.hpp"

namespace ocblas::templates::gemm {
namespace {

namespace tuned = h100::gemm;
using Matrix = Layout::Matrix;

Core best_core(DType dtype, const Hardware& hardware) {
  if (dtype == DType::f32 && !hardware.allows_tf32) return Core::fma;
  if (dtype != DType::f64 && hardware.target.has(ptxgen::kWgmma)) return Core::wgmma;
  return best_mma(mma_type_of(dtype), hardware.target) == nullptr ? Core::fma : Core::mma;
}

/// Returns the axis that a core reads a factor along. Two right factors must agree, and wgmma
/// cannot transpose tf32.
size_t axis_for(Core core, const Layout& layout, size_t factor) {
  const Matrix model = layout.matrix(std::min<size_t>(factor, 1));
  return model.is_transposed() && (core != Core::wgmma || model.bytes == 2) ? 1 : 0;
}

/// cp.async can stop inside a vector, but compute-sanitizer counts all of it. A lone line has no
/// padding that would make that harmless.
bool can_copy_ends(const Matrix& matrix, size_t axis, const Hardware& hardware) {
  return matrix.sizes[axis] * matrix.bytes % kVectorBytes == 0 ||
         (hardware.target.has(ptxgen::kAsyncCopies) && matrix.sizes[1 - axis] > 1);
}

/// Returns true if the factor's lines are aligned vectors that the core can copy.
bool has_vectors(Core core, const Layout& layout, size_t factor, const Hardware& hardware) {
  const Matrix matrix = layout.matrix(factor);
  const size_t axis = axis_for(core, layout, factor);
  if (core == Core::wgmma) return layout.mapping(matrix, axis).has_value();
  return matrix.has_lines(axis, kVectorBytes) && can_copy_ends(matrix, axis, hardware);
}

void describe_epilogue(Spec& spec, const Layout& layout, size_t first_output) {
  const size_t factors = 1 + size_t{spec.products};
  for (size_t array = factors; array < layout.arrays(); ++array) {
    const Matrix matrix = layout.matrix(array);
    const int length = spec.vector_length();
    const VectorLayout own = matrix.strides[0] == 0   ? VectorLayout::broadcast
                             : matrix.strides[0] == 1 ? VectorLayout::forward
                                                      : VectorLayout::strided;
    const bool is_whole = layout.n % length == 0 &&
                          matrix.has_lines(0, std::min(length * matrix.bytes, kVectorBytes));
    spec.layouts.set(array - factors, own);
    spec.is_ragged = spec.is_ragged || (own == VectorLayout::forward && !is_whole);
    if (array < first_output) {
      if (matrix.strides[1] == 0 && array - factors < 16)
        spec.same_for_rows |= static_cast<uint16_t>(1 << (array - factors));
    } else if (spec.core == Core::wgmma && array - first_output < 4 && matrix.bytes > 1 &&
               own == VectorLayout::forward) {
      // TMA stores whole vectors of 16 bytes, even past the end of a line.
      const bool is_mapped =
          layout.n * matrix.bytes % kVectorBytes == 0 && layout.mapping(matrix, 0);
      const unsigned bit = 1U << (array - first_output);
      spec.boxed_outputs = (spec.boxed_outputs | bit) & 15;
      spec.mapped_outputs = (spec.mapped_outputs | (is_mapped ? bit : 0)) & 15;
    }
  }
}

Spec spec_for(const Problem& problem, const Layout& layout, const Hardware& hardware) {
  Spec spec{.sm = static_cast<uint16_t>(hardware.target.sm),
            .dtype = problem.views[0]->dtype,
            .products = static_cast<uint8_t>(problem.products & 3)};
  const auto read_factors = [&](Core core) {
    spec.core = core;
    spec.is_a_transposed = axis_for(core, layout, 0) == 1;
    spec.is_b_transposed = axis_for(core, layout, 1) == 1;
    spec.a_has_vectors = has_vectors(core, layout, 0, hardware);
    spec.b_has_vectors = has_vectors(core, layout, 1, hardware) &&
                         has_vectors(core, layout, problem.products, hardware);
  };
  read_factors(best_core(spec.dtype, hardware));
  if (spec.core == Core::wgmma && !(spec.a_has_vectors && spec.b_has_vectors))
    read_factors(Core::mma);
  spec.batch_rank = kernel_rank(layout.batch_sizes().size()) & 15;
  describe_epilogue(spec, layout, problem.first_output);
  return spec;
}

/// Returns true if aligning a factor's lines to cache lines saves enough to be worth the scratch.
bool gains_from_aligning(const Problem& problem, const Layout& layout, size_t factor,
                         const Hardware& hardware) {
  ProblemSize sizes = sizes_of(layout);
  if (problem.products > 1 || sizes.alignments[factor] >= 64) return false;
  const Spec spec = spec_for(problem, layout, hardware);
  const double before = best_tiling(spec, sizes, hardware).cycles;
  sizes.alignments[factor] = ptxgen::TensorMap::kBoxBytes;
  const Matrix matrix = layout.matrix(factor);
  const double elements = static_cast<double>(matrix.sizes[1]) * static_cast<double>(sizes.k) *
                          static_cast<double>(sizes.batch);
  return best_tiling(spec, sizes, hardware).cycles + cycles_to_copy(elements * matrix.bytes) <
         tuned::kAlignedShare * before;
}

/// Returns true if one more launch would add little to the product's time. Tensor cores take as
/// long for fewer than 16 rows as for 16.
bool is_large(const Layout& layout) {
  const int64_t fewest_rows = layout.matrix(0).bytes == 2 ? 16 : 1;
  const auto [thin, wide] = std::minmax(layout.m, layout.n);
  return static_cast<double>(std::max(thin, fewest_rows)) * static_cast<double>(wide) *
             static_cast<double>(layout.k) * static_cast<double>(layout.batch_count()) >=
         tuned::kRepackedMultiplyAdds;
}

/// Returns true if a copy of a factor, which costs about two more readings of it, would be repaid.
bool gains_from_copy(const Problem& problem, const Layout& layout, size_t factor,
                     const Hardware& hardware) {
  const Core core = best_core(problem.views[0]->dtype, hardware);
  const Matrix matrix = layout.matrix(factor);
  const int64_t uses = factor == 0 ? layout.n : layout.m;
  const size_t axis = axis_for(core, layout, factor);
  const bool is_in_vectors = has_vectors(core, layout, factor, hardware);
  // Loading 16 bits at a time costs more than the copy does, even for one use.
  const bool repays_vectors =
      uses >= tuned::kRepackedUses || (matrix.bytes == 2 && matrix.sizes[1] >= 32);
  if (core == Core::wgmma) {
    return is_in_vectors ? uses >= tuned::kRepackedUses &&
                               gains_from_aligning(problem, layout, factor, hardware)
                         : repays_vectors;
  }
  if (core == Core::mma)
    return matrix.bytes == 2 && repays_vectors && !is_in_vectors &&
           can_copy_ends(matrix, axis, hardware);
  // The FMA core transposes a factor as it loads it, for a few per cent of its time.
  constexpr int64_t kMostElements = 1 << 26;
  return matrix.bytes == 4 && uses >= tuned::kFmaRepackedUses &&
         matrix.sizes[1] <= kMostElements / layout.k / layout.batch_count() &&
         (axis != 1 || !is_in_vectors);
}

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

std::optional<View> repacked(const Problem& problem, size_t factor, const Hardware& hardware) {
  const View& source = *problem.views[factor];
  const Core core = best_core(source.dtype, hardware);
  const Layout layout(problem);
  if (!is_large(layout)) return std::nullopt;
  // This gives the factor's index in the kernel, since an exchange is its own inverse.
  const size_t array = layout.matrix(factor).view;
  if (!gains_from_copy(problem, layout, array, hardware)) return std::nullopt;

  View copy = source;
  copy.address = 0;
  copy.rank = std::max<size_t>(copy.rank, 2);
  const size_t k_axis = factor == 0 ? 0 : 1;
  copy.sizes[k_axis] = problem.k;
  copy.sizes[1 - k_axis] = problem.result.sizes[1 - k_axis];
  const size_t first = k_axis ^ (core == Core::fma ? 1 : axis_for(core, layout, array));
  // A batch that is folded into the rows would be a batch again once each matrix is transposed.
  if (core == Core::fma && copy.sizes[first] != layout.matrix(array).sizes[1]) return std::nullopt;
  const int bytes = bytes_of(source.dtype);
  const auto line = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(
      std::clamp<int64_t>(copy.sizes[first], kVectorBytes / bytes, kLineBytes / bytes))));
  copy.strides[first] = 1;
  int64_t count = copy.strides[1 - first] = divide_up(copy.sizes[first], line) * line;
  count *= copy.sizes[1 - first];
  for (size_t axis = 2; axis < copy.rank; ++axis) {
    if (source.strides[axis] == 0) copy.sizes[axis] = 1;
    copy.strides[axis] = std::exchange(count, count * copy.sizes[axis]);
  }
  for (size_t axis = 0; axis < copy.rank; ++axis) {
    if (copy.sizes[axis] == 1) copy.strides[axis] = 0;
  }
  return copy;
}

Plan::Plan(const Problem& problem, const Hardware& hardware)
    : hardware_(hardware),
      first_output_(problem.first_output),
      layout_(problem),
      sizes_(sizes_of(layout_)),
      tiling_(best_tiling(spec_for(problem, layout_, hardware), sizes_, hardware)) {}

int64_t Plan::blocks() const {
  // Work tiles and steps are counted in 31 bits.
  const int64_t most = std::max(tiling_.work_tiles() * spec().cluster_blocks, tiling_.steps);
  if (most > ptxgen::kMaxGridBlocks) return most;
  if (spec().core != Core::wgmma) return tiling_.work_tiles();
  return std::min<int64_t>(tiling_.work_tiles(),
                           hardware_.multiprocessors / spec().cluster_blocks) *
         spec().cluster_blocks;
}

std::string summary_of(const ProblemSize& sizes, DType dtype) {
  return format_text("product {} x {} x {} of {}, batch {}", sizes.m, sizes.n, sizes.k,
                     name_of(dtype), sizes.batch);
}

std::string Plan::summary() const {
  const Spec& spec = tiling_.spec;
  return format_text("{}: {}, tile {} x {} x {}, stages {}, cluster {}, split-k {}",
                     summary_of(sizes_, spec.dtype), name_of(spec.core), spec.tile_m, spec.tile_n,
                     spec.tile_k, int{spec.stages}, int{spec.cluster_blocks}, tiling_.splits);
}

Layout::Mapping Plan::mapping_of(size_t array) const {
  const Spec& own = spec();
  const bool is_factor = array <= own.products;
  const bool is_transposed = is_factor && own.is_transposed(array);
  Layout::Mapping mapping = layout_.mapping(layout_.matrix(array), is_transposed ? 1 : 0).value();
  const int rows = is_transposed ? own.tile_k
                   : array == 0  ? std::min<int>(own.tile_m, kGroup)
                                 : kGroup;
  mapping.map.box_rows = is_factor ? rows / (array == 0 ? 1 : own.cluster_blocks) : 16;
  mapping.map.has_l2_promotion =
      is_factor && own.tile_m < kGroup && mapping.map.stride_bytes[0] % 256 == 0;
  mapping.map.rounds_to_tf32 = is_factor && own.dtype == DType::f32;
  return mapping;
}

int64_t Plan::band_height() const {
  return std::min<int64_t>(std::max(tuned::kBandRows / (spec().tile_m * spec().cluster_blocks), 1),
                           tiling_.rows);
}

void Plan::write(KernelArguments& arguments, std::span<const ptxgen::Type> scalar_types,
                 std::vector<MapArgument>& maps) const {
  const Spec& own = spec();
  Parameters<ArgumentPacker> parameters{};
  maps.clear();
  for (size_t array = 0; own.core == Core::wgmma && array < layout_.arrays(); ++array) {
    const bool is_mapped = array >= first_output_ && own.is_mapped(array - first_output_);
    if (array > own.products && !is_mapped) continue;
    const auto [map, batch_unit] = mapping_of(array);
    const std::span<const int64_t> strides = layout_.matrix(array).batch_strides;
    for (size_t axis = 0; axis < strides.size(); ++axis)
      parameters.map_steps.at(maps.size())[axis] = strides[axis] / batch_unit;
    maps.push_back({array, map});
  }

  const int64_t height = band_height();
  parameters.splits = tiling_.splits;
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
  for (size_t axis = 0; axis < parameters.batch.size(); ++axis)
    parameters.batch[axis] = axis < layout_.batch_sizes().size() ? layout_.batch_sizes()[axis] : 1;
  parameters.work_tiles = tiling_.work_tiles();
  parameters.clusters = blocks() / own.cluster_blocks;
  ArgumentPacker packer = arguments.packer(scalar_types, layout_.arrays());
  parameters.walk(packer, own);

  for (size_t array = 0; array < layout_.arrays(); ++array) {
    const Matrix matrix = layout_.matrix(array);
    arguments.address(array) = matrix.address;
    arguments.set_stride(array, 0, matrix.strides[0]);
    arguments.set_stride(array, 1, matrix.strides[1]);
    for (size_t axis = 0; axis < matrix.batch_strides.size(); ++axis)
      arguments.set_stride(array, 2 + axis, matrix.batch_strides[axis]);
  }
}

}  // namespace ocblas::templates::gemm
