#include "ptxgen/sim/shared_memory.hpp"

#include "ptxgen/sim/trap.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::ptxgen::sim {

std::span<SharedMemory::Cell> SharedMemory::cells(uint64_t address, size_t bytes) {
  if (address > cells_.size() || bytes > cells_.size() - address) {
    throw Trap(TrapKind::out_of_bounds,
               format_text("access of {} bytes at offset {} of {} bytes of shared memory", bytes,
                           static_cast<int64_t>(address), cells_.size()));
  }
  return std::span(cells_).subspan(address, bytes);
}

void SharedMemory::require_alone(int thread, int other, uint64_t address) {
  if (other == kNobody || other == thread) return;
  throw Trap(
      TrapKind::shared_race,
      format_text("race with {} on shared memory at offset {}: a barrier is missing",
                  other == kSeveral ? "other threads" : format_text("thread {}", other), address));
}

void SharedMemory::read(int thread, uint64_t address, std::span<std::byte> into) {
  auto byte = into.begin();
  for (Cell& cell : cells(address, into.size())) {
    require_alone(thread, cell.writer, address);
    if (!cell.written) {
      throw Trap(TrapKind::unwritten_read,
                 format_text("read of shared memory at offset {} that nothing wrote", address));
    }
    cell.reader = cell.reader == kNobody || cell.reader == thread ? thread : kSeveral;
    *byte++ = cell.value;
  }
}

void SharedMemory::write(int thread, uint64_t address, std::span<const std::byte> from) {
  auto byte = from.begin();
  for (Cell& cell : cells(address, from.size())) {
    require_alone(thread, cell.writer, address);
    require_alone(thread, cell.reader, address);
    cell.value = *byte++;
    cell.written = true;
    cell.writer = thread;
  }
}

void SharedMemory::spoil(int thread, uint64_t address, size_t bytes) {
  for (Cell& cell : cells(address, bytes)) {
    require_alone(thread, cell.writer, address);
    require_alone(thread, cell.reader, address);
    cell.written = false;
  }
}

void SharedMemory::receive(uint64_t address, std::span<const std::byte> from) {
  auto byte = from.begin();
  for (Cell& cell : cells(address, from.size())) {
    if (cell.written) require_alone(kNobody, kSeveral, address);
    cell = {*byte++, true};
  }
}

void SharedMemory::pass_barrier() {
  for (Cell& cell : cells_) cell.writer = cell.reader = kNobody;
}

}  // namespace ocblas::ptxgen::sim
