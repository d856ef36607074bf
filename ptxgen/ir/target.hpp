// Lists the GPUs that kernels can be generated for, with their features and limits.

#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace ocblas::ptxgen {

enum Feature : uint32_t {
  kBf16Convert = 1U << 0,
  kPairConvert = 1U << 1,
  kNanMinMax = 1U << 2,
  kDependentLaunch = 1U << 3,
  kClusters = 1U << 4,  ///< This includes mbarriers.
  kAsyncCopies = 1U << 5,
  kAmpereMma = 1U << 6,
  kHopperMma = 1U << 7,
  kWgmma = 1U << 8,  ///< This stands for wgmma and TMA together, which only sm_90a has.
  kWarpReduce = 1U << 9,
  kFp8Convert = 1U << 10,
  /// sm_90 and sm_100 take this mma too, but ptxas makes products of f16 from it.
  kFp8Mma = 1U << 11,
  kMixedSignWgmma = 1U << 12,
  /// Older GPUs have these too, but not in the PTX versions that are printed for them.
  kLoadHints = 1U << 13,
};

inline constexpr int kWarpSize = 32;
inline constexpr int kMaxBlockThreads = 1024;
inline constexpr int kMaxClusterBlocks = 8;
inline constexpr int64_t kMaxGridBlocks = (int64_t{1} << 31) - 1;
/// Kernels with clusters or warpgroups need these versions. st.async, for one, is younger than
/// sm_90.
inline constexpr int kClusterPtxVersion = 81;
inline constexpr int kClusterCudaVersion = 12010;
/// These products of bytes are younger than their GPUs, and need the versions that follow.
inline constexpr uint32_t kLateProducts = kFp8Mma | kMixedSignWgmma;
inline constexpr int kLateProductPtxVersion = 84;
inline constexpr int kLateProductCudaVersion = 12040;

/// Generators ask for features and never compare `sm`, because later targets drop instructions.
struct Target {
  /// This is the compute capability, as 10 major + minor.
  int sm;
  /// This is the lowest version that knows the target, as 10 major + minor.
  int ptx_version;
  /// This is the first driver that loads that PTX, as 1000 major + 10 minor.
  int cuda_version;
  uint32_t features;
  /// A block may have at most this much shared memory.
  int shared_kib;

  bool operator==(const Target&) const = default;
  constexpr bool has(Feature feature) const { return (features & feature) != 0; }
};

inline constexpr uint32_t kAmpereFeatures =
    kBf16Convert | kPairConvert | kNanMinMax | kAsyncCopies | kAmpereMma | kWarpReduce;
inline constexpr uint32_t kHopperFeatures =
    kAmpereFeatures | kDependentLaunch | kClusters | kHopperMma | kFp8Convert | kLoadHints;

inline constexpr std::array<Target, 7> kTargets{{
    {75, 63, 10000, 0, 64},
    {80, 70, 11000, kAmpereFeatures, 163},
    {86, 71, 11010, kAmpereFeatures, 99},
    {89, 78, 11080, kAmpereFeatures | kFp8Mma, 99},
    {90, 78, 11080, kHopperFeatures | kWgmma | kMixedSignWgmma, 227},
    {100, 86, 12070, kHopperFeatures, 227},
    {120, 87, 12080, kHopperFeatures | kFp8Mma, 99},
}};

constexpr std::optional<Target> find_target(int sm) {
  for (const Target& target : kTargets) {
    if (target.sm == sm) return target;
  }
  return std::nullopt;
}

/// Returns the newest target that a GPU runs and its driver compiles. Plain targets compile
/// forward.
constexpr std::optional<Target> best_target(int device_sm, int driver_cuda_version,
                                            int max_sm = kTargets.back().sm) {
  std::optional<Target> best;
  for (const Target& target : kTargets) {
    if (target.sm <= std::min(device_sm, max_sm) && target.cuda_version <= driver_cuda_version)
      best = target;
  }
  if (best && driver_cuda_version < kClusterCudaVersion)
    best->features &= ~uint32_t{kClusters | kWgmma};
  if (best && driver_cuda_version < kLateProductCudaVersion) best->features &= ~kLateProducts;
  if (best && best->sm != device_sm) best->features &= ~(kWgmma | kLateProducts);
  return best;
}

}  // namespace ocblas::ptxgen
