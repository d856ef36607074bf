#include "context.hpp"

#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string_view>
#include <vector>

namespace ocblas::python {
namespace {

struct alignas(4) PaddedOptions : Options {
  char padding = 0;
};
std::atomic<PaddedOptions> current_options;

/// These keep each device's context and kernels while threads come and go.
struct LastingHandles {
  std::mutex mutex;
  std::map<int, ocblas_handle_t> by_device;
};

LastingHandles& lasting() {
  static auto& handles = *new LastingHandles;
  return handles;
}

class ThreadHandle {
 public:
  explicit ThreadHandle(int device) {
    {
      const std::lock_guard lock(lasting().mutex);
      if (!lasting().by_device.contains(device)) {
        ocblas_handle_t first = nullptr;
        check(ocblas_create_on(&first, device));
        lasting().by_device[device] = first;
      }
    }
    check(ocblas_create_on(&handle_, device));
  }
  ThreadHandle(const ThreadHandle&) = delete;
  ThreadHandle& operator=(const ThreadHandle&) = delete;
  ~ThreadHandle() { ocblas_destroy(handle_); }

  ocblas_handle_t on(ocblas_stream_t stream) {
    // A destroyed stream's address may come back as a new one's, so only the home stream is
    // trusted.
    if (stream != stream_ || stream != kHomeStream) check(ocblas_set_stream(handle_, stream));
    stream_ = stream;
    if (const Options wanted = options(); wanted != options_) {
      check(ocblas_set_math_mode(handle_, static_cast<ocblas_math_t>(wanted.math_mode)));
      check(
          ocblas_set_option(handle_, OCBLAS_OPTION_POINTER_CHECKS, wanted.pointer_checks ? 1 : 0));
      check(ocblas_set_option(handle_, OCBLAS_OPTION_DEPENDENT_LAUNCH,
                              wanted.dependent_launch ? 1 : 0));
      options_ = wanted;
    }
    return handle_;
  }

 private:
  ocblas_handle_t handle_ = nullptr;
  ocblas_stream_t stream_ = kHomeStream;
  Options options_;
};

}  // namespace

void set_options(Options options) { current_options = {options}; }

Options options() { return current_options.load(); }

bool takes_host_memory() {
  if (options().pointer_checks) return false;
  const char* device = std::getenv("OCBLAS_DEVICE");
  return device != nullptr && std::string_view(device).starts_with("sim");
}

ocblas_handle_t handle_on(int device, ocblas_stream_t stream) {
  static thread_local std::map<int, ThreadHandle> handles;
  return handles.try_emplace(device, device).first->second.on(stream);
}

ocblas_handle_t lasting_handle(int device) {
  const std::lock_guard lock(lasting().mutex);
  return lasting().by_device.at(device);
}

bool is_capturing(ocblas_handle_t handle) {
  int answer = 0;
  check(ocblas_is_capturing(handle, &answer));
  return answer != 0;
}

void synchronize_devices() {
  std::unique_lock lock(lasting().mutex);
  const std::map<int, ocblas_handle_t> handles = lasting().by_device;
  lock.unlock();
  for (const auto& [device, handle] : handles) check(ocblas_synchronize_device(handle));
}

}  // namespace ocblas::python
