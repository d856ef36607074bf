#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "driver/cuda/api.hpp"

struct _nvrtcProgram;

// This lists NVRTC's functions as OCBLAS_CUDA_FUNCTIONS lists the driver's.
// tests/driver/abi_test.cpp checks them against nvrtc.h.
// clang-format off
#define OCBLAS_NVRTC_FUNCTIONS(X) \
  X(get_version, nvrtcVersion, int*, int*) \
  X(architecture_count, nvrtcGetNumSupportedArchs, int*) \
  X(get_architectures, nvrtcGetSupportedArchs, int*) \
  X(create, nvrtcCreateProgram, _nvrtcProgram**, const char*, const char*, int, const char* const*, const char* const*) \
  X(destroy, nvrtcDestroyProgram, _nvrtcProgram**) \
  X(build, nvrtcCompileProgram, _nvrtcProgram*, int, const char* const*) \
  X(log_size, nvrtcGetProgramLogSize, _nvrtcProgram*, size_t*) \
  X(get_log, nvrtcGetProgramLog, _nvrtcProgram*, char*) \
  X(ptx_size, nvrtcGetPTXSize, _nvrtcProgram*, size_t*) \
  X(get_ptx, nvrtcGetPTX, _nvrtcProgram*, char*) \
  X(cubin_size, nvrtcGetCUBINSize, _nvrtcProgram*, size_t*) \
  X(get_cubin, nvrtcGetCUBIN, _nvrtcProgram*, char*)
// clang-format on

namespace ocblas::driver::cuda {

/// This is NVIDIA's run-time compiler, which only users' CUDA functions need. It works without a
/// GPU. Failures throw DeviceError.
class Nvrtc {
 public:
  enum class Output : uint8_t { ptx, cubin };

  /// A failure is not remembered: the next call tries again.
  static const Nvrtc& open();

  /// Returns 1000 * major + 10 * minor.
  int version() const { return version_; }
  /// Returns the architectures that it compiles for, as 10 * major + minor, in rising order.
  std::span<const int> architectures() const { return architectures_; }
  std::string compile(const std::string& source, int sm, Output output) const;

 private:
  Nvrtc();

#define OCBLAS_DECLARE(name, symbol, ...) Function<__VA_ARGS__> name##_{#symbol};
  OCBLAS_NVRTC_FUNCTIONS(OCBLAS_DECLARE)
#undef OCBLAS_DECLARE
  int version_ = 0;
  std::vector<int> architectures_;
};

/// Returns the name of the PyPI package that has the NVRTC for a driver.
constexpr std::string_view nvrtc_package(int driver_major) {
  return driver_major == 12 ? "nvidia-cuda-nvrtc-cu12" : "nvidia-cuda-nvrtc";
}

}  // namespace ocblas::driver::cuda
