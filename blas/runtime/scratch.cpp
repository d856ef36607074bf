#include "blas/runtime/scratch.hpp"

#include <bit>

#include "ptxgen/text.hpp"
#include "templates/hardware.hpp"

namespace ocblas::blas {
namespace {

using driver::ScratchPool;

static_assert(templates::kMaxTickets * sizeof(uint32_t) == ScratchPool::kTicketBytes);

/// Returns the caller's workspace, or an empty one if the call cannot use it.
Workspace usable_workspace(const Call& call, size_t bytes) {
  const Workspace workspace =
      thread_settings
          ? Workspace{thread_settings->workspace, thread_settings->workspace_bytes, call.stream}
          : call.handle.workspace.get();
  const size_t padding = start_of(workspace) - std::bit_cast<uint64_t>(workspace.data);
  if (bytes == 0 || workspace.bytes < padding || workspace.bytes - padding < bytes) return {};
  // Graphs, and the per-thread streams of several threads, run beside each other. Whoever lends a
  // workspace to one thread's calls has to keep those apart.
  if (!thread_settings && (workspace.stream != call.stream || driver::is_per_thread(call.stream) ||
                           call.is_capturing())) {
    return {};
  }
  check_workspace(call, workspace.data, padding + bytes);
  return workspace;
}

/// Returns the caller's workspace, or else memory from the caller's allocator, or else nothing.
Workspace callers_memory(const Call& call, size_t bytes) {
  if (const Workspace workspace = usable_workspace(call, bytes)) return workspace;
  const ScratchAllocator allocator = call.handle.scratch_allocator.get();
  if (bytes == 0 || !allocator) return {};
  const size_t padded = bytes + ScratchPool::kAlignment - 1;
  void* data = allocator.allocate(allocator.context, padded);
  if (data == nullptr) {
    throw Refusal(OCBLAS_STATUS_ALLOC_FAILED,
                  format_text("the scratch allocator has no room for {} bytes", padded));
  }
  check_workspace(call, data, padded);
  return {.data = data, .bytes = padded, .stream = call.stream};
}

}  // namespace

Scratch::Scratch(const Call& call, size_t bytes)
    : workspace_(callers_memory(call, bytes)),
      lease_(call.device->scratch().lease(*call.handle.device, call.stream, call.is_capturing(),
                                          workspace_.bytes != 0 ? 0 : bytes)) {}

}  // namespace ocblas::blas
