#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>

#include "driver/device.hpp"

namespace ocblas::blas {

/// The caller's memory for scratch.
struct Workspace {
  void* data = nullptr;
  size_t bytes = 0;
  driver::Stream stream = nullptr;  ///< the only one whose calls may use it
};

/// A handle's workspace, safe under threads. Having none takes no lock.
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

/// That kernels may write to the first `bytes` of it. Throws Refusal.
void check_workspace(const Call& call, const void* workspace, size_t bytes);

}  // namespace ocblas::blas
