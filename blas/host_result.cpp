#include "blas/host_result.hpp"

#include <cstring>

#include "driver/host_slots.hpp"
#include "driver/log.hpp"

namespace ocblas::blas {
namespace {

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
    : call_(call), launches_before_(launches()), slot_(take_host_slot(call)) {}

HostResult::~HostResult() {
  try {
    // A call that failed after a launch must not let that kernel write to the next call's slot.
    if (!has_waited_ && launches() != launches_before_) call_.device->synchronize(call_.stream);
  } catch (const std::exception& error) {
    driver::log(driver::LogLevel::debug, error.what());
  }
  call_.device->host_slots().give_back(slot_);
}

void HostResult::wait_and_copy_to(void* host, size_t bytes) {
  call_.device->synchronize(call_.stream);
  has_waited_ = true;
  std::memcpy(host, slot_, bytes);
}

}  // namespace ocblas::blas
