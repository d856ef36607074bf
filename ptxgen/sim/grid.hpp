// Holds what all the warps of one launch share, and what is worked out once from its kernel.

#pragma once

#include <memory>

#include "ptxgen/sim/matrices.hpp"
#include "ptxgen/sim/simulator.hpp"

namespace ocblas::ptxgen::sim {

struct Grid {
  /// Throws InvalidIr if the launch does not fit the kernel.
  Grid(const Kernel& its_kernel, const Launch& its_launch, GlobalMemory& memory);

  // These access global memory within one aligned vector, and follow its undefined bytes.
  ByteMask load(uint64_t address, std::span<std::byte> into) {
    global.read(address, into.data(), into.size(), launch.host_memory_allowed);
    return has_wgmma ? undefined.load(address, into.size()) : 0;
  }
  void store(uint64_t address, std::span<const std::byte> from, ByteMask undefined_bytes) {
    global.write(address, from.data(), from.size(), launch.host_memory_allowed);
    if (has_wgmma || undefined_bytes != 0) undefined.store(address, from.size(), undefined_bytes);
  }

  const Kernel& kernel;
  const Launch& launch;
  GlobalMemory& global;
  bool has_wgmma = false;
  UndefinedBytes undefined;
  /// This is null unless the kernel multiplies matrices.
  std::unique_ptr<TensorCore> tensor_core;
  /// Gives each parameter's position among the launch's arguments.
  std::vector<size_t> first_arguments;
  /// Gives, for each instruction that opens a scope, the position of the one that closes it.
  std::vector<size_t> scope_ends;
};

}  // namespace ocblas::ptxgen::sim
