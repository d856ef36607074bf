#pragma once

#include <cstddef>
#include <cstdint>

#include "blas/runtime/handle.hpp"

namespace ocblas::blas {

/// This holds sixteen bytes of pinned, mapped host memory for a kernel to write a result to, so
/// that no copy is needed.
class HostResult {
 public:
  /// Throws Refusal during a capture.
  explicit HostResult(const Call& call);
  HostResult(const HostResult&) = delete;
  HostResult& operator=(const HostResult&) = delete;
  ~HostResult();

  void* on_device() const { return slot_; }
  /// Polls a short while for the result itself, which the host sees some microseconds before the
  /// driver says that its kernel has ended. The kernel must store it only once, since a second
  /// store could land in the next call's slot.
  void watch(size_t bytes = sizeof(uint64_t));
  /// Release the call's Scratch before this, or other threads wait too.
  void wait_and_copy_to(void* host, size_t bytes);

 private:
  int64_t launches() const { return call_.handle.counters[OCBLAS_COUNTER_LAUNCHES]; }

  const Call& call_;
  int64_t launches_before_;
  void* slot_;
  bool has_waited_ = false;
};

}  // namespace ocblas::blas
