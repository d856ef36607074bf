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

/// From this k on, the error bound of bf16x6 is within that of an f32 loop.
constexpr int64_t kLeastBf16x6Depth = 32;

bool may_repack_f32(const Layout& layout, size_t factor) {
  const Matrix matrix = layout.matrix(factor);
  return matrix.sizes[1] <= tuned::kMostRepackedF32 / layout.k / layout.batch_count();
}

bool can_map(const Layout& layout, size_t factor) {
  const size_t axis = layout.matrix(std::min<size_t>(factor, 1)).is_transposed() ? 1 : 0;
  return layout.mapping(layout.matrix(factor), axis).has_value();
}

/// Returns the core for a large product, whose factors may be repacked.
Core best_core(const Problem& problem, const Layout& layout, const Hardware& hardware) {
  const DType dtype = problem.views[0]->dtype;
  const bool has_wgmma = hardware.target.has(ptxgen::kWgmma);
  if (dtype == DType::f32 && hardware.math != Math::tf32) {
    if (!has_wgmma || hardware.math == Math::fma || layout.k < kLeastBf16x6Depth) return Core::fma;
    for (size_t factor = 0; factor <= problem.products; ++factor) {
      if (!can_map(layout, factor) && !may_repack_f32(layout, factor)) return Core::fma;
    }
    return Core::bf16x6;
  }
  if (dtype != DType::f64 && has_wgmma) return Core::wgmma;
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
bool has_vectors(Core core, bool uses_tma, const Layout& layout, size_t factor,
                 const Hardware& hardware) {
  const Matrix matrix = layout.matrix(factor);
  const size_t axis = axis_for(core, layout, factor);
  if (uses_tma) return layout.mapping(matrix, axis).has_value();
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
    } else if (spec.uses_wgmma() && array - first_output < 4 && matrix.bytes > 1 &&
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

Spec spec_for(Core core, bool uses_tma, const Problem& problem, const Layout& layout,
              const Hardware& hardware) {
  Spec spec{.sm = static_cast<uint16_t>(hardware.target.sm),
            .core = core,
            .dtype = problem.views[0]->dtype,
            .products = static_cast<uint8_t>(problem.products & 3)};
  const auto is_in_vectors = [&](size_t factor) {
    return has_vectors(core, uses_tma, layout, factor, hardware);
  };
  spec.uses_tma = uses_tma;
  spec.is_a_transposed = axis_for(core, layout, 0) == 1;
  spec.is_b_transposed = axis_for(core, layout, 1) == 1;
  spec.a_has_vectors = is_in_vectors(0);
  spec.b_has_vectors = is_in_vectors(1) && is_in_vectors(problem.products);
  spec.batch_rank = kernel_rank(layout.batch_sizes().size()) & 15;
  describe_epilogue(spec, layout, problem.first_output);
  return spec;
}

/// Weighs the kernel that loads by TMA against the one that does not.
Tiling choose_tiling(const Problem& problem, const Layout& layout, const ProblemSize& sizes,
                     const Hardware& hardware) {
  const Core core = best_core(problem, layout, hardware);
  const auto without_tma = [&] {
    const Core other = core == Core::wgmma ? Core::mma : core == Core::bf16x6 ? Core::fma : core;
    return best_tiling(spec_for(other, false, problem, layout, hardware), sizes, hardware);
  };
  if (core == Core::fma || !hardware.target.has(ptxgen::kWgmma)) return without_tma();
  const Spec spec = spec_for(core, true, problem, layout, hardware);
  if (!spec.a_has_vectors || !spec.b_has_vectors) return without_tma();
  const Tiling by_tma = best_tiling(spec, sizes, hardware);
  if (core == Core::wgmma) return by_tma;
  const Tiling other = without_tma();
  return by_tma.cycles <= other.cycles ? by_tma : other;
}

/// Models the time of a product whose factors are copied first, if `is_copied` says so.
template <class IsCopied>
double cycles_with_copies(Spec spec, const Layout& layout, const Hardware& hardware,
                          const IsCopied& is_copied) {
  ProblemSize sizes = sizes_of(layout);
  double copying = 0;
  for (size_t factor = 0; factor <= spec.products; ++factor) {
    if (!is_copied(factor)) continue;
    const Matrix matrix = layout.matrix(factor);
    sizes.alignments[std::min<size_t>(factor, 1)] = kLineBytes;
    copying += cycles_to_copy(static_cast<double>(matrix.sizes[1]) * static_cast<double>(sizes.k) *
                                  static_cast<double>(sizes.batch) * matrix.bytes,
                              hardware);
  }
  spec.a_has_vectors = spec.b_has_vectors = true;
  return best_tiling(spec, sizes, hardware).cycles + copying;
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
  const Core core = best_core(problem, layout, hardware);
  const Matrix matrix = layout.matrix(factor);
  const size_t axis = axis_for(core, layout, factor);
  const bool uses_tma = core == Core::wgmma || core == Core::bf16x6;
  const auto lacks_vectors = [&](size_t its_factor) {
    return !has_vectors(core, uses_tma, layout, its_factor, hardware);
  };
  // The FMA core transposes a factor as it loads it, for a few per cent of its time.
  if (core == Core::fma) {
    return matrix.bytes == 4 && (factor == 0 ? layout.n : layout.m) >= tuned::kFmaRepackedUses &&
           may_repack_f32(layout, factor) && (axis != 1 || lacks_vectors(factor));
  }
  if (core == Core::mma && (matrix.bytes > 2 || !can_copy_ends(matrix, axis, hardware)))
    return false;

  const auto share_of_time = [&](const auto& is_copied) {
    const Spec spec = spec_for(core, uses_tma, problem, layout, hardware);
    return cycles_with_copies(spec, layout, hardware, is_copied) /
           choose_tiling(problem, layout, sizes_of(layout), hardware).cycles;
  };
  if (lacks_vectors(factor)) return share_of_time(lacks_vectors) < 1;
  // Aligning a factor's lines to the cache's must save enough to be worth the scratch.
  return core == Core::wgmma && problem.products == 1 && sizes_of(layout).alignments[factor] < 64 &&
         !lacks_vectors(1 - factor) &&
         share_of_time([&](size_t other) { return other == factor; }) < tuned::kAlignedShare;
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
  const Layout layout(problem);
  const Core core = best_core(problem, layout, hardware);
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
      tiling_(choose_tiling(problem, layout_, sizes_, hardware)) {}

int64_t Plan::blocks() const {
  // Work tiles and steps are counted in 31 bits.
  const int64_t most = std::max(tiling_.work_tiles() * spec().cluster_blocks, tiling_.steps);
  if (most > ptxgen::kMaxGridBlocks) return most;
  if (!spec().uses_tma) return tiling_.work_tiles();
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
  mapping.map.has_l2_promotion =
      is_factor && own.tile_m < kGroup && mapping.map.stride_bytes[0] % 256 == 0;
  mapping.map.rounds_to_tf32 = is_factor && own.dtype == DType::f32 && own.core == Core::wgmma;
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
  for (size_t array = 0; own.uses_tma && array < layout_.arrays(); ++array) {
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
