#include "driver/host_slots.hpp"

namespace ocblas::driver {

void* HostSlots::take(Device& device) {
  constexpr size_t kSlotsPerPage = 64;
  const std::lock_guard lock(mutex_);
  if (free_.empty()) {
    free_.reserve((pages_.size() + 1) * kSlotsPerPage);
    pages_.push_back(device.allocate_pinned(kSlotsPerPage * kSlotBytes));
    for (size_t i = 0; i < kSlotsPerPage; ++i) {
      free_.push_back(static_cast<std::byte*>(pages_.back().get()) + i * kSlotBytes);
    }
  }
  void* slot = free_.back();
  free_.pop_back();
  return slot;
}

void HostSlots::give_back(void* slot) noexcept {
  const std::lock_guard lock(mutex_);
  free_.push_back(slot);
}

}  // namespace ocblas::driver
