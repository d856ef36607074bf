#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace ocblas::ptxgen {

enum Feature : uint32_t {
  kBf16Convert = 1U << 0,
  kPairConvert = 1U << 1,
  kNanMinMax = 1U << 2,
  kDependentLaunch = 1U << 3,
  kClusters = 1U << 4,
};

inline constexpr int kWarpSize = 32;
inline constexpr int kMaxBlockThreads = 1024;
inline constexpr int kMaxClusterBlocks = 8;
/// Blocks of a cluster send to each other with st.async, which is younger than sm_90.
inline constexpr int kClusterPtxVersion = 81;
inline constexpr int kClusterCudaVersion = 12010;

/// Generators ask for features and never compare `sm`, because later targets drop instructions.
struct Target {
  int sm;            ///< 10 major + minor
  int ptx_version;   ///< the lowest that knows this target, as 10 major + minor
  int cuda_version;  ///< the first driver that loads that PTX, as 1000 major + 10 minor
  uint32_t features;

  constexpr bool has(Feature feature) const { return (features & feature) != 0; }
};

inline constexpr uint32_t kAmpereFeatures = kBf16Convert | kPairConvert | kNanMinMax;
inline constexpr uint32_t kHopperFeatures = kAmpereFeatures | kDependentLaunch | kClusters;

inline constexpr std::array<Target, 7> kTargets{{
    {75, 63, 10000, 0},
    {80, 70, 11000, kAmpereFeatures},
    {86, 71, 11010, kAmpereFeatures},
    {89, 78, 11080, kAmpereFeatures},
    {90, 78, 11080, kHopperFeatures},
    {100, 86, 12070, kHopperFeatures},
    {120, 87, 12080, kHopperFeatures},
}};

constexpr std::optional<Target> find_target(int sm) {
  for (const Target& target : kTargets) {
    if (target.sm == sm) return target;
  }
  return std::nullopt;
}

/// The newest target that a GPU runs and its driver compiles. Plain targets compile forward.
constexpr std::optional<Target> best_target(int device_sm, int driver_cuda_version) {
  std::optional<Target> best;
  for (const Target& target : kTargets) {
    if (target.sm <= device_sm && target.cuda_version <= driver_cuda_version) best = target;
  }
  if (best && driver_cuda_version < kClusterCudaVersion) best->features &= ~uint32_t{kClusters};
  return best;
}

}  // namespace ocblas::ptxgen
