#include "templates/gemm/planning/kernel_choice.hpp"

#include <algorithm>

#include "templates/gemm/planning/panels.hpp"

namespace ocblas::templates::gemm {
namespace {

using Matrix = Layout::Matrix;

/// From this k on, the error bound of bf16x6 is within that of an f32 loop.
constexpr int64_t kLeastBf16x6Depth = 32;

void describe_epilogue(Spec& spec, const Layout& layout, size_t first_output) {
  const size_t factors = 1 + size_t{spec.products};
  for (size_t array = factors; array < layout.arrays(); ++array) {
    const Matrix matrix = layout.matrix(array);
    const int length = spec.vector_length();
    const VectorLayout own = matrix.strides[0] == 0   ? VectorLayout::broadcast
                             : matrix.strides[0] == 1 ? VectorLayout::forward
                                                      : VectorLayout::strided;
    const bool is_whole = layout.n % length == 0 && spec.output_form == Form::general &&
                          matrix.has_lines(0, std::min(length * matrix.bytes, kVectorBytes));
    spec.layouts.set(array - factors, own);
    spec.is_ragged = spec.is_ragged || (own == VectorLayout::forward && !is_whole);
    // A box must fit a group of columns, and a thread stores a pair of its elements at once.
    const bool fits_boxes = matrix.bytes > 1 && 2 * matrix.bytes <= kVectorBytes;
    if (array < first_output) {
      if (matrix.strides[1] == 0 && array - factors < 16)
        spec.same_for_rows |= static_cast<uint16_t>(1 << (array - factors));
    } else if (spec.uses_wgmma() && array - first_output < 4 && fits_boxes &&
               own == VectorLayout::forward && spec.reals() == 1 &&
               spec.output_form == Form::general) {
      // TMA stores whole vectors of 16 bytes, even past the end of a line.
      const bool is_mapped =
          layout.n * matrix.bytes % kVectorBytes == 0 && layout.mapping(matrix, 0);
      const unsigned bit = 1U << (array - first_output);
      spec.boxed_outputs = (spec.boxed_outputs | bit) & 15;
      spec.mapped_outputs = (spec.mapped_outputs | (is_mapped ? bit : 0)) & 15;
    }
  }
}

bool can_repack_in_bounds(const Layout& layout, size_t factor) {
  return layout.matrix(factor).structure.is_strided() &&
         (fits_whole(layout, factor) || fits_in_panels(layout, factor));
}

}  // namespace

Core best_core(const Problem& problem, const Layout& layout, const Hardware& hardware) {
  const DType dtype = problem.views[0]->dtype;
  const bool has_wgmma = hardware.target.has(ptxgen::kWgmma);
  if (dtype == DType::cf32 || (dtype == DType::f32 && hardware.math != Math::tf32)) {
    if (!has_wgmma || hardware.math == Math::fma ||
        layout.k * bytes_of(dtype) / 4 < kLeastBf16x6Depth)
      return Core::fma;
    for (size_t factor = 0; factor <= problem.products; ++factor) {
      if (layout.matrix(factor).structure.form == Form::general &&
          !has_vectors(Core::bf16x6, true, layout, factor, hardware) &&
          !can_repack_in_bounds(layout, factor))
        return Core::fma;
    }
    return Core::bf16x6;
  }
  if (bytes_of(dtype) == 1) {
    const ptxgen::Wgmma form{.factor = mma_type_of(dtype),
                             .is_a_transposed = false,
                             .is_b_transposed = false,
                             .b_factor = mma_type_of(problem.views[1]->dtype)};
    return (form.features() & ~hardware.target.features) == 0 ? Core::wgmma : Core::mma;
  }
  if (real_dtype(dtype) != DType::f64 && has_wgmma) return Core::wgmma;
  return best_mma(mma_type_of(dtype), hardware.target) == nullptr ? Core::fma : Core::mma;
}

size_t axis_for(Core core, const Layout& layout, size_t factor) {
  const Matrix model = layout.matrix(std::min<size_t>(factor, 1));
  return model.is_transposed() && model.bytes > 1 && (core != Core::wgmma || model.bytes == 2) ? 1
                                                                                               : 0;
}

// cp.async can stop inside a vector, but compute-sanitizer counts all of it. A lone line has no
// padding that would make that harmless.
bool can_copy_ends(const Matrix& matrix, size_t axis, const Hardware& hardware) {
  return matrix.sizes[axis] * matrix.bytes % kVectorBytes == 0 ||
         (hardware.target.has(ptxgen::kAsyncCopies) && matrix.sizes[1 - axis] > 1);
}

bool has_vectors(Core core, bool uses_tma, const Layout& layout, size_t factor,
                 const Hardware& hardware) {
  const Matrix matrix = layout.matrix(factor);
  const size_t axis = axis_for(core, layout, factor);
  if (matrix.structure.form != Form::general && (!uses_tma || core != Core::mma)) return false;
  if (uses_tma) return layout.mapping(matrix, axis).has_value();
  return matrix.has_lines(axis, kVectorBytes) && can_copy_ends(matrix, axis, hardware);
}

Spec spec_for(Core core, bool uses_tma, const Problem& problem, const Layout& layout,
              const Hardware& hardware) {
  Spec spec{.sm = static_cast<uint16_t>(hardware.target.sm),
            .core = core,
            .dtype = problem.views[layout.matrix(0).view]->dtype,
            .b_dtype = problem.views[layout.matrix(1).view]->dtype,
            .products = static_cast<uint8_t>(problem.products & 3)};
  const auto is_in_vectors = [&](size_t factor) {
    return has_vectors(core, uses_tma, layout, factor, hardware);
  };
  spec.uses_tma = uses_tma;
  spec.widens_fp8 =
      core == Core::mma && kFp8Types.has(spec.dtype) && !hardware.target.has(ptxgen::kFp8Mma);
  spec.is_a_transposed = axis_for(core, layout, 0) == 1;
  spec.is_b_transposed = axis_for(core, layout, 1) == 1;
  spec.a_has_vectors = is_in_vectors(0);
  spec.b_has_vectors = is_in_vectors(1) && is_in_vectors(problem.products);
  spec.batch_rank = kernel_rank(layout.batch_sizes().size()) & 15;
  spec.a_structure = layout.matrix(0).structure;
  if (spec.has_structured_a() && !spec.a_has_vectors) spec.is_a_transposed = false;
  spec.is_b_conjugated = layout.matrix(1).structure.is_conjugated;
  const Structure output = layout.matrix(problem.first_output).structure;
  spec.output_form = output.form;
  spec.is_output_lower = output.is_lower;
  spec.listed_arrays = layout.listed_arrays();
  describe_epilogue(spec, layout, problem.first_output);
  return spec;
}

Tiling choose_tiling(const Problem& problem, const Layout& layout, const ProblemSize& sizes,
                     const Hardware& hardware) {
  const Core core = best_core(problem, layout, hardware);
  const auto without_tma = [&] {
    const Core other = core == Core::wgmma ? Core::mma : core == Core::bf16x6 ? Core::fma : core;
    return best_tiling(spec_for(other, false, problem, layout, hardware), sizes, hardware);
  };
  const bool has_bytes_for_mma = core == Core::mma && layout.matrix(0).bytes == 1;
  if (core == Core::fma || has_bytes_for_mma || !hardware.target.has(ptxgen::kWgmma))
    return without_tma();
  const Spec spec = spec_for(core, true, problem, layout, hardware);
  const bool can_read_a = spec.a_has_vectors || (core == Core::bf16x6 && spec.has_structured_a());
  if (!can_read_a || !spec.b_has_vectors) return without_tma();
  const Tiling by_tma = best_tiling(spec, sizes, hardware);
  if (core == Core::wgmma || (core == Core::mma && spec.has_structured_a())) return by_tma;
  const Tiling other = without_tma();
  return by_tma.cycles <= other.cycles ? by_tma : other;
}

}  // namespace ocblas::templates::gemm
