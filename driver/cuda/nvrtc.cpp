#include "driver/cuda/nvrtc.hpp"

#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <vector>

#include "driver/error.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::driver::cuda {
namespace {

/// Returns 0 if there is no driver. Asking does not start it.
int driver_major_version() {
  try {
    int version = 0;
    Api::load("libcuda.so.1").driver_version(&version);
    return version / 1000;
  } catch (const DeviceError&) {
    return 0;
  }
}

[[noreturn]] void no_nvrtc(std::string_view cause) {
  throw DeviceError(
      Failure::not_supported,
      format_text("CUDA functions need NVRTC, and {}. Install the CUDA toolkit or its package "
                  "cuda-nvrtc (from PyPI: {}), and put libnvrtc.so on the "
                  "library path or name the file in OCBLAS_NVRTC",
                  cause, nvrtc_package(driver_major_version())));
}

/// The driver's own major version comes first, because the driver takes nothing from a later one.
std::vector<std::string> library_names() {
  const char* chosen = std::getenv("OCBLAS_NVRTC");
  if (chosen != nullptr && *chosen != '\0') return {chosen};
  const std::string own = format_text("libnvrtc.so.{}", driver_major_version());
  std::vector<std::string> names;
  for (const std::string name : {own.c_str(), "libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"}) {
    names.insert(names.end(), {name, "/usr/local/cuda/lib64/" + name});
  }
  return names;
}

// The library is never closed, like the driver's.
void* open_library() {
  std::string cause;
  for (const std::string& name : library_names()) {
    if (void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) return library;
    cause = dlerror();
  }
  no_nvrtc(format_text("it was not found ({})", cause));
}

template <class... Parameters, class... Arguments>
void call(const Function<Parameters...>& function, Arguments... arguments) {
  const Result result = function(arguments...);
  if (result != kSuccess) {
    throw DeviceError(Failure::compile,
                      format_text("{} failed with error {}", function.symbol, result));
  }
}

template <class GetSize, class Get>
std::string fetch(const GetSize& get_size, const Get& get, _nvrtcProgram* program) {
  size_t size = 0;
  call(get_size, program, &size);
  std::string bytes(size, '\0');
  call(get, program, bytes.data());
  return bytes;
}

}  // namespace

Nvrtc::Nvrtc() {
  void* library = open_library();
#define OCBLAS_RESOLVE(name, symbol, ...) \
  if (!name##_.resolve(library)) no_nvrtc("the library that was found lacks " #symbol);
  OCBLAS_NVRTC_FUNCTIONS(OCBLAS_RESOLVE)
#undef OCBLAS_RESOLVE
  int major = 0;
  int minor = 0;
  call(get_version_, &major, &minor);
  version_ = 1000 * major + 10 * minor;
  int count = 0;
  call(architecture_count_, &count);
  architectures_.resize(static_cast<size_t>(count));
  call(get_architectures_, architectures_.data());
}

const Nvrtc& Nvrtc::open() {
  // It is never destroyed, so that it works in a user's static destructors.
  static const Nvrtc& nvrtc = *new Nvrtc;
  return nvrtc;
}

std::string Nvrtc::compile(const std::string& source, int sm, Output output) const {
  _nvrtcProgram* program = nullptr;
  call(create_, &program, source.c_str(), "ocblas", 0, nullptr, nullptr);
  const auto destroy = [this](_nvrtcProgram* made) { destroy_(&made); };
  const std::unique_ptr<_nvrtcProgram, decltype(destroy)> owner(program, destroy);

  const std::string architecture =
      format_text("-arch={}_{}", output == Output::ptx ? "compute" : "sm", sm);
  // Warnings are off, so that a log starts with its first error.
  const std::array options{architecture.c_str(), "-std=c++17", "-default-device", "-w"};
  const Result result = build_(program, int{options.size()}, options.data());
  if (result != kSuccess) {
    const std::string log = fetch(log_size_, get_log_, program);
    throw DeviceError(Failure::compile, format_text("NVRTC {} failed with error {}:\n{}",
                                                    version_name(version_), result, log.c_str()));
  }
  return output == Output::ptx ? fetch(ptx_size_, get_ptx_, program)
                               : fetch(cubin_size_, get_cubin_, program);
}

}  // namespace ocblas::driver::cuda
