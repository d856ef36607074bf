#pragma once

#include <array>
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

  /// A graph may report to a slot after it has been given back, so that never serves for a result.
  enum class Use : uint8_t { result, report };

  /// The device's context must be current.
  void* take(Device& device, Use use = Use::result);
  /// No kernel may write a result to it any more.
  void give_back(void* slot, Use use = Use::result) noexcept;

 private:
  std::mutex mutex_;
  std::vector<OwnedMemory> pages_;
  /// Each use has a list, whose capacity is enough for all its slots.
  std::array<std::vector<void*>, 2> free_;
};

}  // namespace ocblas::driver
