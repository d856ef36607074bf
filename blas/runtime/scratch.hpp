#pragma once

#include <cstddef>
#include <cstdint>

#include "blas/runtime/handle.hpp"
#include "driver/scratch_pool.hpp"

namespace ocblas::blas {

/// Its first address that is aligned for scratch.
inline uint64_t start_of(const Workspace& workspace) {
  const auto address = reinterpret_cast<uintptr_t>(workspace.data);
  return address + -address % driver::ScratchPool::kAlignment;
}

/// Held while one call launches. Other calls that need scratch on the same stream wait for it. A
/// call holds one at most.
class Scratch {
 public:
  Scratch(const Call& call, size_t bytes);

  /// The address of kMaxTickets u32 that are zero; every kernel leaves them zero again. Always the
  /// library's own memory.
  uint64_t tickets() const { return lease_.tickets(); }
  /// The address of `bytes` with any contents, aligned to 256.
  uint64_t data() const { return workspace_.bytes != 0 ? start_of(workspace_) : lease_.data(); }
  /// The caller's memory that holds `data`, or else no bytes.
  const Workspace& workspace() const { return workspace_; }

 private:
  Workspace workspace_;
  driver::ScratchPool::Lease lease_;
};

}  // namespace ocblas::blas
