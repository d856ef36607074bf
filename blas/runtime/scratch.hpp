#pragma once

#include <cstddef>
#include <cstdint>

#include "blas/runtime/handle.hpp"
#include "driver/scratch_pool.hpp"

/// This file gives a call its scratch memory, from the caller's workspace or allocator, or else
/// from the library's pool.
namespace ocblas::blas {

/// Returns the workspace's first address that is aligned for scratch.
inline uint64_t start_of(const Workspace& workspace) {
  const auto address = reinterpret_cast<uintptr_t>(workspace.data);
  return address + -address % driver::ScratchPool::kAlignment;
}

/// A call holds at most one of these, while it launches. Other calls that need scratch on the same
/// stream wait for it.
class Scratch {
 public:
  Scratch(const Call& call, size_t bytes);

  /// Returns the address of kMaxTickets u32 counters that are zero, and that every kernel leaves
  /// zero again. They are always in the library's own memory.
  uint64_t tickets() const { return lease_.tickets(); }
  /// Returns the address of `bytes` uninitialised bytes, aligned to 256.
  uint64_t data() const { return workspace_.bytes != 0 ? start_of(workspace_) : lease_.data(); }
  /// Returns the caller's memory if it holds `data`, and otherwise an empty one.
  const Workspace& workspace() const { return workspace_; }

 private:
  Workspace workspace_;
  driver::ScratchPool::Lease lease_;
};

}  // namespace ocblas::blas
