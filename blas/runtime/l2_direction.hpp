#pragma once

#include <atomic>
#include <cstdint>

namespace ocblas::blas {

/// Remembers a handle's last large output. The end that was written last is still in the L2 cache,
/// so an elementwise call that reads that array starts there. No result depends on it.
class L2Direction {
 public:
  /// Smaller arrays stay in the cache whole.
  static constexpr int64_t kFewestBytes = 8 << 20;

  /// Returns true if the array was that output, and was written from its start to its end.
  bool ends_at_end_of(uint64_t address) const {
    return forward_output_.load(std::memory_order_relaxed) == address;
  }

  void leave(uint64_t output, bool is_backward) {
    forward_output_.store(is_backward ? 0 : output, std::memory_order_relaxed);
  }

 private:
  std::atomic<uint64_t> forward_output_ = 0;
};

}  // namespace ocblas::blas
