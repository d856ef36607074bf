#pragma once

#include <cstddef>
#include <cstdint>

#include "blas/handle.hpp"
#include "driver/scratch_pool.hpp"

namespace ocblas::blas {

/// Held while one call launches. Other calls that need scratch on the same stream wait for it. A
/// call holds one at most.
class Scratch {
 public:
  Scratch(const Call& call, size_t bytes);

  /// The address of kMaxTickets u32 that are zero; every kernel leaves them zero again. Always the
  /// library's own memory.
  uint64_t tickets() const { return lease_.tickets(); }
  /// The address of `bytes` with any contents, aligned to 256.
  uint64_t data() const { return in_workspace_ != 0 ? in_workspace_ : lease_.data(); }

 private:
  uint64_t in_workspace_;
  driver::ScratchPool::Lease lease_;
};

}  // namespace ocblas::blas
