#include "driver/cuda/nvrtc_build.hpp"

#include "driver/error.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::driver::cuda {
namespace {

/// Kernels that call CUDA functions use no tensor cores.
bool has_instructions(int sm, const ptxgen::Target& target) {
  const std::optional<ptxgen::Target> own = ptxgen::best_target(sm, INT32_MAX);
  return own && (target.features & ~own->features & ~(ptxgen::kWgmma | ptxgen::kLateProducts)) == 0;
}

/// Machine code runs on later GPUs of its own major version, but not on such a Tegra.
bool runs_cubin(int sm, const Loader& loader) {
  return sm == loader.sm || (!loader.is_integrated && sm < loader.sm && sm / 10 == loader.sm / 10);
}

}  // namespace

// A driver refuses the PTX of a later NVRTC, and takes its machine code within a major version.
Build choose_build(int nvrtc_version, std::span<const int> architectures, const Loader& loader,
                   const ptxgen::Target& target) {
  const bool takes_ptx = nvrtc_version <= loader.version;
  const bool takes_cubin = nvrtc_version / 1000 == loader.version / 1000;
  std::optional<Build> best;
  for (const int sm : architectures) {
    const bool loads = takes_ptx ? sm <= target.sm : takes_cubin && runs_cubin(sm, loader);
    if (loads && has_instructions(sm, target))
      best = {sm, takes_ptx ? Nvrtc::Output::ptx : Nvrtc::Output::cubin};
  }
  if (best) return *best;
  throw DeviceError(
      Failure::not_supported,
      format_text("NVRTC {0} makes no code that a driver for CUDA {1} loads on sm_{2}. Install "
                  "NVRTC {1} (from PyPI: {3}), and put libnvrtc.so.{4} on the library path or name "
                  "the file in OCBLAS_NVRTC",
                  version_name(nvrtc_version), version_name(loader.version), loader.sm,
                  nvrtc_package(loader.version / 1000), loader.version / 1000));
}

}  // namespace ocblas::driver::cuda
