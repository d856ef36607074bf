#include "templates/gemm/planning/repacking.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "templates/gemm/plan.hpp"
#include "templates/gemm/planning/cost.hpp"
#include "templates/gemm/planning/kernel_choice.hpp"
#include "templates/gemm/planning/panels.hpp"

namespace ocblas::templates::gemm {
namespace {

namespace tuned = h100::gemm;
using Matrix = Layout::Matrix;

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
  const int64_t fewest_rows = layout.matrix(0).bytes <= 2 ? 16 : 1;
  const auto [thin, wide] = std::minmax(layout.m, layout.n);
  return static_cast<double>(std::max(thin, fewest_rows)) * static_cast<double>(wide) *
             static_cast<double>(layout.k) * static_cast<double>(layout.batch_count()) >=
         tuned::kRepackedMultiplyAdds;
}

/// Returns true if a copy of a factor, which costs about two more readings of it, would be repaid.
bool gains_from_copy(Core core, const Problem& problem, const Layout& layout, size_t factor,
                     const Hardware& hardware) {
  const Matrix matrix = layout.matrix(factor);
  const size_t axis = axis_for(core, layout, factor);
  const bool uses_tma = core == Core::wgmma || core == Core::bf16x6;
  const auto lacks_vectors = [&](size_t its_factor) {
    return !has_vectors(core, uses_tma, layout, its_factor, hardware);
  };
  // The FMA core transposes a factor as it loads it, for a few per cent of its time.
  if (core == Core::fma) {
    return matrix.bytes == 4 && (factor == 0 ? layout.n : layout.m) >= tuned::kFmaRepackedUses &&
           fits_whole(layout, factor) && (axis != 1 || lacks_vectors(factor));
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

std::optional<View> repacked(const Problem& problem, size_t factor, const Hardware& hardware) {
  const View& source = *problem.views[factor];
  const Layout layout(problem);
  const bool is_needed = source.structure.is_overwritten;
  if (!is_needed && (!source.structure.is_strided() || !is_large(layout))) return std::nullopt;
  const Core core = best_core(problem, layout, hardware);
  // This gives the factor's index in the kernel, since an exchange is its own inverse.
  const size_t array = layout.matrix(factor).view;
  if (!is_needed && !gains_from_copy(core, problem, layout, array, hardware)) return std::nullopt;

  View copy = source;
  copy.address = 0;
  copy.rank = std::max<size_t>(copy.rank, 2);
  const size_t k_axis = factor == 0 ? 0 : 1;
  copy.sizes[k_axis] = problem.k;
  copy.sizes[1 - k_axis] = problem.result.sizes[1 - k_axis];
  const size_t first = k_axis ^ (core == Core::fma ? 1 : axis_for(core, layout, array));
  // A batch that is folded into the rows would be a batch again once each matrix is transposed.
  if (!is_needed && core == Core::fma && copy.sizes[first] != layout.matrix(array).sizes[1])
    return std::nullopt;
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

}  // namespace ocblas::templates::gemm
