#include "blas/runtime/host_result.hpp"

#include <atomic>
#include <chrono>
#include <cstring>

#include "driver/host_slots.hpp"
#include "driver/log.hpp"

namespace ocblas::blas {
namespace {

/// This marks an unwritten slot. Each half is a signalling NaN and a negative index. A result with
/// these bits is only slower.
constexpr uint64_t kUnwritten = 0xFFA5'C3E1'FFA5'C3E1;
/// A longer wait is left to the driver, which reports faults and may sleep.
constexpr std::chrono::microseconds kLongestWatch{50};

std::atomic_ref<uint64_t> bits_in(void* slot, size_t word) {
  return std::atomic_ref(static_cast<uint64_t*>(slot)[word]);
}

void* take_host_slot(const Call& call) {
  if (call.is_capturing()) {
    throw Refusal(OCBLAS_STATUS_INVALID_VALUE,
                  "cannot wait for a result on the host while the handle's stream is being "
                  "captured; use OCBLAS_POINTER_MODE_DEVICE");
  }
  return call.device->host_slots().take(*call.handle.device);
}

}  // namespace

HostResult::HostResult(const Call& call)
    : call_(call), launches_before_(launches()), slot_(take_host_slot(call)) {
  for (size_t word = 0; word < 2; ++word)
    bits_in(slot_, word).store(kUnwritten, std::memory_order_relaxed);
}

HostResult::~HostResult() {
  try {
    // A call that failed after a launch must not let that kernel write to the next call's slot.
    if (!has_waited_ && launches() != launches_before_) call_.device->synchronize(call_.stream);
  } catch (const std::exception& error) {
    driver::log(driver::LogLevel::debug, error.what());
  }
  call_.device->host_slots().give_back(slot_);
}

void HostResult::watch(size_t bytes) {
  // The caller may touch managed memory next, which faults on some machines until the driver waits.
  if (!call_.device->facts().shares_managed_memory) return;
  using Clock = std::chrono::steady_clock;
  const Clock::time_point end = Clock::now() + kLongestWatch;
  const auto is_written = [&](size_t word) {
    return bits_in(slot_, word).load(std::memory_order_acquire) != kUnwritten;
  };
  do {
    has_waited_ = is_written(0) && (bytes <= sizeof(uint64_t) || is_written(1));
  } while (!has_waited_ && Clock::now() < end);
}

void HostResult::wait_and_copy_to(void* host, size_t bytes) {
  if (!has_waited_) call_.device->synchronize(call_.stream);
  has_waited_ = true;
  std::memcpy(host, slot_, bytes);
}

}  // namespace ocblas::blas
