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

/// A handle keeps what it was last set to, so that a call sets only what differs.
struct TrackedHandle {
  ocblas_handle_t on(ocblas_stream_t wanted_stream) {
    // A destroyed stream's address may come back as a new one's, so only the home stream is
    // trusted.
    if (wanted_stream != stream || stream != kHomeStream)
      check(ocblas_set_stream(handle, wanted_stream));
    stream = wanted_stream;
    if (const Options wanted = options(); wanted != set) {
      check(ocblas_set_math_mode(handle, static_cast<ocblas_math_t>(wanted.math_mode)));
      check(ocblas_set_option(handle, OCBLAS_OPTION_POINTER_CHECKS, wanted.pointer_checks ? 1 : 0));
      check(ocblas_set_option(handle, OCBLAS_OPTION_DEPENDENT_LAUNCH,
                              wanted.dependent_launch ? 1 : 0));
      set = wanted;
    }
    return handle;
  }

  ocblas_handle_t handle = nullptr;
  ocblas_stream_t stream = kHomeStream;
  Options set;
  bool is_watched = false;
};

struct LastingHandles {
  std::mutex mutex;
  /// These keep each device's context and kernels while threads come and go.
  std::map<int, ocblas_handle_t> by_device;
  /// Kernels and graphs may report to these after their threads have ended, so later threads take
  /// them over.
  std::multimap<int, ocblas_handle_t> watched;
  std::multimap<int, TrackedHandle> spare;
};

constinit std::atomic<bool> has_watched_handles = false;

LastingHandles& lasting() {
  static auto& handles = *new LastingHandles;
  return handles;
}

class ThreadHandle : public TrackedHandle {
 public:
  explicit ThreadHandle(int device) : device_(device) {
    {
      const std::lock_guard lock(lasting().mutex);
      if (!lasting().by_device.contains(device)) {
        ocblas_handle_t first = nullptr;
        check(ocblas_create_on(&first, device));
        lasting().by_device[device] = first;
      }
      if (const auto spare = lasting().spare.extract(device))
        TrackedHandle::operator=(spare.mapped());
    }
    if (handle == nullptr) check(ocblas_create_on(&handle, device));
  }
  ThreadHandle(const ThreadHandle&) = delete;
  ThreadHandle& operator=(const ThreadHandle&) = delete;
  ~ThreadHandle() {
    if (!is_watched) {
      ocblas_destroy(handle);
      return;
    }
    const std::lock_guard lock(lasting().mutex);
    lasting().spare.emplace(device_, static_cast<const TrackedHandle&>(*this));
  }

 private:
  int device_;
};

ThreadHandle& thread_handle(int device) {
  static thread_local std::map<int, ThreadHandle> handles;
  return handles.try_emplace(device, device).first->second;
}

}  // namespace

void set_options(Options options) { current_options = {options}; }

Options options() { return current_options.load(); }

bool takes_host_memory() {
  if (options().pointer_checks) return false;
  const char* device = std::getenv("OCBLAS_DEVICE");
  return device != nullptr && std::string_view(device).starts_with("sim");
}

ocblas_handle_t handle_on(int device, ocblas_stream_t stream) {
  return thread_handle(device).on(stream);
}

void watch_for_bad_indices(int device) {
  ThreadHandle& own = thread_handle(device);
  if (own.is_watched) return;
  const std::lock_guard lock(lasting().mutex);
  lasting().watched.emplace(device, own.handle);
  own.is_watched = has_watched_handles = true;
}

void report_bad_indices(int device) {
  if (!has_watched_handles) return;
  const std::lock_guard lock(lasting().mutex);
  for (auto [each, end] = lasting().watched.equal_range(device); each != end; ++each)
    check(ocblas_check_indices(each->second));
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
  for (const auto& [device, handle] : handles) report_bad_indices(device);
}

}  // namespace ocblas::python
