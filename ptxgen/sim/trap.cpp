// Traps a misaligned address.

#include "ptxgen/sim/trap.hpp"

#include "ptxgen/text.hpp"

namespace ocblas::ptxgen::sim {

void check_aligned(uint64_t address, size_t bytes) {
  if ((address & (bytes - 1)) == 0) return;
  throw Trap(TrapKind::misaligned,
             format_text("misaligned access of {} bytes at {:#x}", bytes, address));
}

}  // namespace ocblas::ptxgen::sim
