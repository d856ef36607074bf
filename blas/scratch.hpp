#pragma once

#include <cstddef>
#include <cstdint>

#include "blas/handle.hpp"
#include "driver/scratch_pool.hpp"

namespace ocblas::blas {

/// Held while one call launches. Other calls that need scratch on the same stream wait for it, so a
/// call's launches stay together. A call holds one at most.
class Scratch {
 public:
  static constexpr size_t kTickets = 4096;

  Scratch(const Call& call, size_t bytes);

  /// The address of kTickets u32 that are zero; every kernel leaves them zero again. Always the
  /// library's own memory.
  uint64_t tickets() const { return lease_.tickets(); }
  /// The address of `bytes` with any contents, aligned to 256.
  uint64_t data() const { return in_workspace_ != 0 ? in_workspace_ : lease_.data(); }

 private:
  uint64_t in_workspace_;
  driver::ScratchPool::Lease lease_;
};

/// Eight bytes of pinned, mapped host memory for a kernel to write a result to, so that no copy is
/// needed.
class HostResult {
 public:
  /// Refused during a capture.
  explicit HostResult(const Call& call);
  HostResult(const HostResult&) = delete;
  HostResult& operator=(const HostResult&) = delete;
  ~HostResult();

  void* on_device() const { return slot_; }
  /// Let the call's Scratch go first, or other threads wait too.
  void wait_and_copy_to(void* host, size_t bytes);

 private:
  int64_t launches() const { return call_.handle.counters[OCBLAS_COUNTER_LAUNCHES]; }

  const Call& call_;
  int64_t launches_before_;
  void* slot_;
  bool has_waited_ = false;
};

}  // namespace ocblas::blas
