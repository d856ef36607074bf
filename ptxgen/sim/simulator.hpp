// Runs a kernel's IR on the CPU, and traps the faults that a GPU might let pass.

#pragma once

#include <cstdint>
#include <span>

#include "ptxgen/ir/kernel.hpp"
#include "ptxgen/sim/global_memory.hpp"

namespace ocblas::ptxgen::sim {

struct Launch {
  /// A test may start past block 0, to try a part of a grid that is too large to simulate.
  uint32_t first_block = 0;
  uint32_t blocks = 1;
  /// Holds the bits of each parameter. A tensor map takes the words that `encode` wrote.
  std::span<const uint64_t> arguments{};
  bool host_memory_allowed = false;
  /// The tensor cores add as this GPU's do. With 0, they add as those of the kernel's target do.
  int sm = 0;
};

/// Runs the kernel thread for thread, a warp at a time. It throws Trap if the kernel is at fault.
void simulate(const Kernel& kernel, const Launch& launch, GlobalMemory& memory);

}  // namespace ocblas::ptxgen::sim
