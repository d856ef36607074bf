#pragma once

#include <mutex>
#include <vector>

#include "driver/device.hpp"

namespace ocblas::driver {

/// A context's places in pinned host memory, for kernels to write results to. Safe under threads.
class HostSlots {
 public:
  /// A cache line, so that threads share none.
  static constexpr size_t kSlotBytes = 64;

  /// Needs the device's context current.
  void* take(Device& device);
  /// No kernel may write to it any more.
  void give_back(void* slot) noexcept;

 private:
  std::mutex mutex_;
  std::vector<OwnedMemory> pages_;
  std::vector<void*> free_;  ///< with room for every slot
};

}  // namespace ocblas::driver
