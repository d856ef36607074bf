#include "blas/scratch.hpp"

#include <bit>
#include <cstring>

#include "driver/host_slots.hpp"
#include "driver/log.hpp"

namespace ocblas::blas {
namespace {

using driver::ScratchPool;

static_assert(Scratch::kTickets * sizeof(uint32_t) == ScratchPool::kTicketBytes);

/// 0 if the call cannot use the caller's workspace.
uint64_t place_in_workspace(const Call& call, size_t bytes) {
  const Workspace workspace = call.handle.workspace.get();
  const auto address = std::bit_cast<uint64_t>(workspace.data);
  const size_t padding = -address % ScratchPool::kAlignment;
  if (bytes == 0 || workspace.bytes < padding || workspace.bytes - padding < bytes) return 0;
  // Graphs, and the per-thread streams of several threads, run beside each other.
  if (workspace.stream != call.stream || driver::is_per_thread(call.stream) ||
      call.is_capturing()) {
    return 0;
  }
  check_workspace(call, workspace.data, padding + bytes);
  return address + padding;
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

Scratch::Scratch(const Call& call, size_t bytes)
    : in_workspace_(place_in_workspace(call, bytes)),
      lease_(call.device->scratch().lease(*call.handle.device, call.stream, call.is_capturing(),
                                          in_workspace_ != 0 ? 0 : bytes)) {}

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
