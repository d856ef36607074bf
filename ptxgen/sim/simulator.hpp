#pragma once

#include <cstdint>
#include <span>

#include "ptxgen/ir/kernel.hpp"
#include "ptxgen/sim/global_memory.hpp"

namespace ocblas::ptxgen::sim {

struct Launch {
  uint32_t first_block = 0;  ///< not 0 only to try a part of a grid too large to simulate
  uint32_t blocks = 1;
  std::span<const uint64_t> arguments{};  ///< each parameter's bits
  bool host_memory_allowed = false;
};

/// Runs the kernel thread for thread, a warp at a time. Throws Trap.
void simulate(const Kernel& kernel, const Launch& launch, GlobalMemory& memory);

}  // namespace ocblas::ptxgen::sim
