#pragma once

#include <string_view>

#include "templates/tile/tma.hpp"

/// These kernels compute matrix products: D = epilogue(A B, ...), where A is m by k and B is k by
/// n. The plan arranges that n is the axis along which D lies in memory.
namespace ocblas::templates::gemm {

/// A, two Bs and at most four outputs have a tensor map each.
inline constexpr size_t kMostTensorMaps = 7;

/// The core is the kind of instruction that multiplies.
enum class Core : uint8_t {
  /// Each thread multiplies its own tile of registers.
  fma,
  /// Each warp uses mma.sync.
  mma,
  /// Each warpgroup uses wgmma, and TMA loads the factors.
  wgmma,
  /// As for wgmma, but the factors are f32. Each is split into three bf16 parts on its way to the
  /// tensor cores, and the six largest products of parts are added.
  bf16x6,
};

constexpr std::string_view name_of(Core core) {
  constexpr std::array<std::string_view, 4> kNames{"fma", "mma", "wgmma", "bf16x6"};
  return kNames[static_cast<size_t>(core)];
}

/// A spec and the epilogue's graph together decide a kernel's text. The spec holds no problem size,
/// pointer or scalar, and no padding.
struct Spec {
  uint16_t sm;
  uint16_t tile_m = 0;
  /// This counts the columns of all the products together.
  uint16_t tile_n = 0;
  uint8_t tile_k = 0;
  Core core = Core::fma;
  /// This is A's type. Only with 8 bits may that of the Bs be another.
  DType dtype;
  DType b_dtype = dtype;
  /// The products share one A, and each has its own B.
  uint8_t products : 4;
  uint8_t stages : 4 = 0;
  /// These two count only the warps that multiply.
  uint8_t warps_m : 4 = 0;
  uint8_t warps_n : 4 = 0;
  /// A cluster's blocks lie along m, and share their B.
  uint8_t cluster_blocks : 4 = 1;
  uint8_t batch_rank : 4 = 1;
  /// This is true if the kernel uses split-k.
  bool is_split : 1 = false;
  /// A transposed factor lies along m or n, and not along k.
  bool is_a_transposed : 1 = false;
  bool is_b_transposed : 1 = false;
  /// A vector is 16 aligned bytes.
  bool a_has_vectors : 1 = false;
  bool b_has_vectors : 1 = false;
  /// The epilogue's vectors are not all aligned, so it accesses single elements.
  bool is_ragged : 1 = false;
  /// TMA loads the factors, and the blocks are persistent.
  bool uses_tma : 1 = false;
  bool is_b_conjugated : 1 = false;
  /// Each of the first outputs has a bit, which is set if it goes through shared memory.
  uint8_t boxed_outputs : 4 = 0;
  /// These bits mark the boxed outputs that TMA stores.
  uint8_t mapped_outputs : 4 = 0;
  /// FP8 is then widened in registers, for the mma of f16.
  bool widens_fp8 = false;
  /// Each of the epilogue's first inputs has a bit, which is set if all its rows are the same, as a
  /// bias's are.
  uint16_t same_for_rows = 0;
  /// Only A may have a form. Its elements are then loaded singly, except where TMA feeds mma.
  Structure a_structure{};
  /// With a form, only one triangle of D is computed.
  Form output_form = Form::general;
  bool is_output_lower = false;
  /// Each of the first arrays has a bit, which is set if it is a list of matrices.
  uint8_t listed_arrays = 0;
  std::array<uint8_t, 6> unused{};
  /// These say how the epilogue's arrays lie along n.
  VectorLayouts layouts{};

  int columns() const { return tile_n / products; }
  /// Factor 0 is A, and the rest are the Bs.
  bool is_transposed(size_t factor) const {
    return factor == 0 ? is_a_transposed : is_b_transposed;
  }
  bool is_conjugated(size_t factor) const {
    return factor == 0 ? a_structure.is_conjugated : is_b_conjugated;
  }
  bool is_listed(size_t array) const { return array < 8 && (listed_arrays >> array & 1) != 0; }
  bool has_structured_a() const { return a_structure.form != Form::general; }
  /// Returns the first factor that TMA loads, in a kernel that uses it.
  size_t first_mapped_factor() const { return has_structured_a() && core == Core::bf16x6 ? 1 : 0; }
  /// Returns the number of reals in an element.
  int reals() const { return is_complex(dtype) ? 2 : 1; }
  /// A triangle of D is covered by squares of this side, each of whole tiles.
  int square_side() const { return std::max(tile_m * cluster_blocks, columns()); }
  TileShape tile_of(size_t factor) const {
    return {factor == 0 ? dtype : b_dtype, factor == 0 ? tile_m : columns(), tile_k,
            is_transposed(factor)};
  }
  SharedTile shared_tile_of(size_t factor) const { return {tile_of(factor), core == Core::fma}; }
  int stage_bytes() const { return shared_tile_of(0).bytes + products * shared_tile_of(1).bytes; }
  /// Returns how many of a step's elements are loaded singly.
  int single_elements() const {
    return ((a_has_vectors ? 0 : tile_m) + (b_has_vectors ? 0 : tile_n)) * tile_k;
  }
  /// Those that are too small for cp.async wait in registers for a step.
  int staged_elements() const { return bytes_of(dtype) <= 2 ? single_elements() : 0; }
  size_t tensor_maps() const {
    const int outputs = std::popcount(unsigned{mapped_outputs});
    return uses_tma ? static_cast<size_t>(1 + products + outputs) - first_mapped_factor() : 0;
  }
  bool is_boxed(size_t output) const { return output < 4 && (boxed_outputs >> output & 1) != 0; }
  bool is_mapped(size_t output) const { return output < 4 && (mapped_outputs >> output & 1) != 0; }
  int warps() const { return warps_m * warps_n; }
  bool uses_wgmma() const { return core == Core::wgmma || core == Core::bf16x6; }
  /// Returns the number of warps that have rows of the tile, and so run the epilogue.
  int finishing_warps() const { return uses_wgmma() ? tile_m / 16 : warps(); }
  /// Returns how many warps split B into its parts. They follow those that multiply.
  int splitting_warps() const { return core == Core::bf16x6 ? 4 : 0; }
  /// Returns the bytes of one stage of B's parts.
  int parts_bytes() const {
    return core == Core::bf16x6 ? 3 * tile_n * reals() * kLineBytes / 2 : 0;
  }
  /// TMA adds a producer warp, or a whole warpgroup if the others need its registers.
  int block_threads() const {
    const int workers = warps() + splitting_warps();
    return ptxgen::kWarpSize * (workers + (!uses_tma ? 0 : workers > 4 ? 4 : 1));
  }
  /// Returns how many neighbouring accumulators a thread has along n.
  int vector_length() const { return core == Core::fma ? 4 : uses_wgmma() ? 2 / reals() : 2; }
  DType accumulator_dtype() const {
    return kIntegerTypes.has(dtype) ? DType::i32 : computed_dtype(dtype);
  }
};

constexpr ptxgen::MmaType mma_type_of(DType dtype) { return info_of(dtype).mma_type.value(); }

}  // namespace ocblas::templates::gemm
