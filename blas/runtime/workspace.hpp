#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>

#include "driver/device.hpp"

namespace ocblas::blas {

/// A workspace is memory that the caller lends for scratch.
struct Workspace {
  void* data = nullptr;
  size_t bytes = 0;
  /// Only calls on this stream may use it.
  driver::Stream stream = nullptr;
};

/// This holds a handle's workspace, and is thread-safe. It takes no lock while there is none.
class WorkspaceSetting {
 public:
  Workspace get() const {
    if (!is_set_) return {};
    const std::lock_guard lock(mutex_);
    return workspace_;
  }

  void set(const Workspace& workspace) {
    const std::lock_guard lock(mutex_);
    workspace_ = workspace;
    is_set_ = workspace.bytes != 0;
  }

  void clear() {
    if (is_set_) set({});
  }

 private:
  std::atomic<bool> is_set_ = false;
  mutable std::mutex mutex_;
  Workspace workspace_;
};

struct Call;

/// Checks that kernels may write to the first `bytes` of the workspace. Throws Refusal.
void check_workspace(const Call& call, const void* workspace, size_t bytes);

}  // namespace ocblas::blas
