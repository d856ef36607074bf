#pragma once

#include <chrono>
#include <span>

#include "blas/handle.hpp"
#include "ptxgen/float_environment.hpp"

namespace ocblas::blas {

using Clock = std::chrono::steady_clock;

/// Loads a kernel whose generation began at `start`, and counts and logs it.
std::unique_ptr<driver::LoadedKernel> load_new_kernel(const Call& call, ptxgen::Kernel kernel,
                                                      Clock::time_point start);

/// The spec's kernel, from the cache or else from its family's `emit`.
template <class Spec>
const driver::LoadedKernel& kernel_for(const Call& call, const Spec& spec) {
  return call.device->kernels().get(spec, [&] {
    const ptxgen::DefaultFloatEnvironment environment;
    const Clock::time_point start = Clock::now();
    return load_new_kernel(call, emit(spec), start);
  });
}

/// Refuses a grid larger than a GPU takes.
uint32_t checked_blocks(int64_t blocks, int64_t n);

void launch(const Call& call, const driver::LoadedKernel& kernel, uint32_t blocks,
            std::span<const uint64_t> arguments);

}  // namespace ocblas::blas
