#pragma once

#include <string_view>

#include "templates/tile/tma.hpp"

/// Kernels for matrix products: D = epilogue(A B, ...), where A is m by k and B is k by n. The plan
/// arranges that n is the axis along which D lies in memory.
namespace ocblas::templates::gemm {

/// A and two Bs have one each, and so have four outputs at the most.
inline constexpr size_t kMostTensorMaps = 7;

/// What multiplies.
enum class Core : uint8_t {
  fma,    ///< each thread, from a tile of registers
  mma,    ///< mma.sync
  wgmma,  ///< wgmma, fed by TMA
};

constexpr std::string_view name_of(Core core) {
  constexpr std::array<std::string_view, 3> kNames{"fma", "mma", "wgmma"};
  return kNames[static_cast<size_t>(core)];
}

/// With the epilogue's graph, all that decides a kernel's text. It holds no size, pointer or
/// scalar, and no padding.
struct Spec {
  uint16_t sm;
  uint16_t tile_m = 0;
  uint16_t tile_n = 0;  ///< of all the products together
  uint8_t tile_k = 0;
  Core core = Core::fma;
  DType dtype;           ///< of the factors
  uint8_t products : 4;  ///< with one A, and a B each
  uint8_t stages : 4 = 0;
  uint8_t warps_m : 4 = 0;  ///< that multiply
  uint8_t warps_n : 4 = 0;
  uint8_t cluster_blocks : 4 = 1;  ///< along m, sharing their B
  uint8_t batch_rank : 4 = 1;
  bool is_split : 1 = false;         ///< along k
  bool is_a_transposed : 1 = false;  ///< it lies along m, not along k
  bool is_b_transposed : 1 = false;
  bool a_has_vectors : 1 = false;  ///< of 16 aligned bytes
  bool b_has_vectors : 1 = false;
  bool is_ragged : 1 = false;  ///< the epilogue's runs are not all aligned, so go by element
  uint8_t unused : 2 = 0;
  /// A bit for each of the first outputs that goes through shared memory.
  uint8_t boxed_outputs : 4 = 0;
  uint8_t mapped_outputs : 4 = 0;  ///< those of them that TMA stores
  uint16_t same_for_rows = 0;  ///< a bit for each of the epilogue's first inputs that is, as a bias
  VectorLayouts layouts{};     ///< of the epilogue's arrays, along n

  int columns() const { return tile_n / products; }
  /// MmaType 0 is A, and the rest are the Bs.
  bool is_transposed(size_t factor) const {
    return factor == 0 ? is_a_transposed : is_b_transposed;
  }
  TileShape tile_of(size_t factor) const {
    return {dtype, factor == 0 ? tile_m : columns(), tile_k, is_transposed(factor)};
  }
  SharedTile shared_tile_of(size_t factor) const { return {tile_of(factor), core == Core::fma}; }
  int stage_bytes() const {
    if (core == Core::wgmma) return (tile_m + tile_n) * kLineBytes;
    return shared_tile_of(0).bytes + products * shared_tile_of(1).bytes;
  }
  size_t tensor_maps() const {
    const int outputs = std::popcount(unsigned{mapped_outputs});
    return core == Core::wgmma ? static_cast<size_t>(1 + products + outputs) : 0;
  }
  bool is_boxed(size_t output) const { return output < 4 && (boxed_outputs >> output & 1) != 0; }
  bool is_mapped(size_t output) const { return output < 4 && (mapped_outputs >> output & 1) != 0; }
  int warps() const { return warps_m * warps_n; }
  /// Those that have rows of the tile.
  int finishing_warps() const { return core == Core::wgmma ? tile_m / 16 : warps(); }
  /// A warp more fills the stages for wgmma, or a warpgroup if the others need its registers.
  int block_threads() const {
    return ptxgen::kWarpSize * (warps() + (core != Core::wgmma ? 0 : warps() > 4 ? 4 : 1));
  }
  /// A thread's neighbouring sums along n.
  int vector_length() const { return core == Core::fma ? 4 : 2; }
  DType accumulator_dtype() const { return computed_dtype(dtype); }
};

constexpr ptxgen::MmaType mma_type_of(DType dtype) { return info_of(dtype).mma_type.value(); }

}  // namespace ocblas::templates::gemm
