#include "driver/cuda/api.hpp"

#include <dlfcn.h>

#include "driver/error.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::driver::cuda {
namespace {

[[noreturn]] void no_device(std::string_view cause, std::string_view remedy) {
  throw DeviceError(
      Failure::no_device,
      format_text("{}. {}, or set OCBLAS_DEVICE=sim to try the simulator", cause, remedy));
}

template <class... Parameters>
void resolve(void* library, Function<Parameters...>& function) {
  if (!function.resolve(library)) {
    no_device(format_text("the NVIDIA driver lacks {}", function.symbol), "Reinstall the driver");
  }
}

void require_recent_driver(const Api& api) {
  int version = 0;
  const Result result = api.driver_version(&version);
  if (result == kStubLibrary) {
    no_device("the libcuda.so.1 that was found is the CUDA toolkit's stub",
              "Install the NVIDIA driver and take the stubs folder out of LD_LIBRARY_PATH");
  }
  if (result != kSuccess) {
    no_device(format_text("cuDriverGetVersion failed with error {}", result),
              "Reinstall the driver");
  }
  if (version < kMinimumDriver) {
    no_device(format_text("the NVIDIA driver is for CUDA {}", version_name(version)),
              format_text("Install driver 525 or later (CUDA {})", version_name(kMinimumDriver)));
  }
}

Failure failure_of(Result result) {
  if (result == kOutOfMemory) return Failure::out_of_memory;
  const bool misuse = result == kInvalidValue || result == kInvalidHandle ||
                      (result >= kFirstCaptureError && result <= kLastCaptureError);
  return misuse ? Failure::invalid_value : Failure::execution;
}

}  // namespace

std::string version_name(int cuda_version) {
  return format_text("{}.{}", cuda_version / 1000, cuda_version % 1000 / 10);
}

Api Api::load(const char* library) {
  // The library is never closed, because the driver keeps threads and exit handlers.
  void* opened = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  if (opened == nullptr) {
    no_device(format_text("no NVIDIA driver was found ({})", dlerror()), "Install the driver");
  }
  Api api;
  // An old driver lacks symbols too, and its version is the better thing to report.
  resolve(opened, api.driver_version);
  require_recent_driver(api);
#define OCBLAS_RESOLVE(name, ...) resolve(opened, api.name);
  OCBLAS_CUDA_FUNCTIONS(OCBLAS_RESOLVE)
#undef OCBLAS_RESOLVE
  return api;
}

const Api& Api::start() {
  static const Api api = load("libcuda.so.1");
  const Result result = api.init(0);
  if (result == kNoDevice) {
    no_device("the NVIDIA driver found no GPU", "Check nvidia-smi and CUDA_VISIBLE_DEVICES");
  }
  if (result == kNotInitialized) {
    no_device("the NVIDIA driver cannot start, as happens in a process forked after CUDA was used",
              "Fork first");
  }
  if (result != kSuccess) no_device("cuInit failed: " + api.describe(result), "Check nvidia-smi");
  return api;
}

int Api::attribute(int which) const {
  int device = 0;
  call(current_device, &device);
  int value = 0;
  call(device_attribute, &value, which, device);
  return value;
}

int Api::sm() const {
  const int major = attribute(kAttributeComputeMajor);
  return 10 * major + attribute(kAttributeComputeMinor);
}

std::string Api::describe(Result result) const {
  const char* name = nullptr;
  const char* meaning = nullptr;
  if (error_name(result, &name) != kSuccess || error_string(result, &meaning) != kSuccess) {
    return format_text("CUDA error {}", result);
  }
  return format_text("{} ({})", name, meaning);
}

void Api::fail(const char* symbol, Result result) const {
  throw DeviceError(failure_of(result), format_text("{} failed: {}", symbol, describe(result)));
}

}  // namespace ocblas::driver::cuda
