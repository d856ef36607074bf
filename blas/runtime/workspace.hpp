#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>

#include "driver/device.hpp"
#include "ocblas/ocblas.h"

namespace ocblas::blas {

/// A workspace is memory that the caller lends for scratch.
struct Workspace {
  explicit operator bool() const { return bytes != 0; }

  void* data = nullptr;
  size_t bytes = 0;
  /// Only calls on this stream may use it.
  driver::Stream stream = nullptr;
};

struct ScratchAllocator {
  explicit operator bool() const { return allocate != nullptr; }

  ocblas_allocator_t allocate = nullptr;
  void* context = nullptr;
};

/// This holds a handle's setting of several words, and is thread-safe. It takes no lock while the
/// setting is empty.
template <class T>
class OptionalSetting {
 public:
  T get() const {
    if (!is_set_) return {};
    const std::lock_guard lock(mutex_);
    return value_;
  }

  void set(const T& value) {
    const std::lock_guard lock(mutex_);
    value_ = value;
    is_set_ = static_cast<bool>(value);
  }

  void clear() {
    if (is_set_) set({});
  }

 private:
  std::atomic<bool> is_set_ = false;
  mutable std::mutex mutex_;
  T value_;
};

struct Call;

/// Checks that kernels may write to the first `bytes` of the workspace. Throws Refusal.
void check_workspace(const Call& call, const void* workspace, size_t bytes);

}  // namespace ocblas::blas
