#pragma once

#include <mutex>
#include <vector>

#include "driver/device.hpp"

namespace ocblas::driver {

/// This hands out a context's slots of pinned host memory, which kernels write results to. It is
/// thread-safe.
class HostSlots {
 public:
  /// A slot is a cache line, so that threads share none.
  static constexpr size_t kSlotBytes = 64;

  /// The device's context must be current.
  void* take(Device& device);
  /// No kernel may write to it any more.
  void give_back(void* slot) noexcept;

 private:
  std::mutex mutex_;
  std::vector<OwnedMemory> pages_;
  /// Its capacity is enough for every slot.
  std::vector<void*> free_;
};

}  // namespace ocblas::driver
