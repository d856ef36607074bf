#include "driver/host_slots.hpp"

namespace ocblas::driver {

void* HostSlots::take(Device& device, Use use) {
  constexpr size_t kSlotsPerPage = 64;
  const std::lock_guard lock(mutex_);
  std::vector<void*>& spare = free_[static_cast<size_t>(use)];
  if (spare.empty()) {
    spare.reserve((pages_.size() + 1) * kSlotsPerPage);
    pages_.push_back(device.allocate_pinned(kSlotsPerPage * kSlotBytes));
    for (size_t i = 0; i < kSlotsPerPage; ++i) {
      spare.push_back(static_cast<std::byte*>(pages_.back().get()) + i * kSlotBytes);
    }
  }
  void* slot = spare.back();
  spare.pop_back();
  return slot;
}

void HostSlots::give_back(void* slot, Use use) noexcept {
  const std::lock_guard lock(mutex_);
  free_[static_cast<size_t>(use)].push_back(slot);
}

}  // namespace ocblas::driver
