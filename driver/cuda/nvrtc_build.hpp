#pragma once

#include "driver/cuda/nvrtc.hpp"
#include "ptxgen/ir/target.hpp"

namespace ocblas::driver::cuda {

/// This describes the driver and the GPU that are to load NVRTC's output.
struct Loader {
  /// This is 1000 * major + 10 * minor.
  int version = 0;
  int sm = 0;
  bool is_integrated = false;
};

struct Build {
  int sm;
  Nvrtc::Output output;

  bool operator==(const Build&) const = default;
};

/// Returns what to ask NVRTC for, so that a kernel written for `target` loads. Throws DeviceError,
/// with what to install, if nothing would.
Build choose_build(int nvrtc_version, std::span<const int> architectures, const Loader& loader,
                   const ptxgen::Target& target);

}  // namespace ocblas::driver::cuda
