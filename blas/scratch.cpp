#include "blas/scratch.hpp"

#include <bit>

#include "templates/hardware.hpp"

namespace ocblas::blas {
namespace {

using driver::ScratchPool;

static_assert(templates::kMaxTickets * sizeof(uint32_t) == ScratchPool::kTicketBytes);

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

}  // namespace

Scratch::Scratch(const Call& call, size_t bytes)
    : in_workspace_(place_in_workspace(call, bytes)),
      lease_(call.device->scratch().lease(*call.handle.device, call.stream, call.is_capturing(),
                                          in_workspace_ != 0 ? 0 : bytes)) {}

}  // namespace ocblas::blas
