#pragma once

#include <functional>
#include <span>

#include "blas/runtime/handle.hpp"
#include "templates/common/parameters.hpp"
#include "templates/hardware.hpp"

/// This file loads kernels and launches them on a call's stream.
namespace ocblas::blas {

inline templates::Hardware hardware_of(const Call& call) {
  const driver::DeviceFacts& facts = call.device->facts();
  return {facts.target, facts.multiprocessors, static_cast<templates::Math>(call.math_mode),
          facts.launches_clusters ? ptxgen::kMaxClusterBlocks : 1, facts.sm};
}

/// Generates and loads a kernel, and counts and logs it.
std::unique_ptr<driver::LoadedKernel> load_new_kernel(
    const Call& call, const std::function<ptxgen::Kernel()>& generate);

/// Returns the spec's kernel, from the cache or else from its family's `emit`. It is never evicted.
template <class Spec>
const driver::LoadedKernel& kernel_for(const Call& call, const Spec& spec) {
  return call.device->kernels().get(
      spec, [&] { return load_new_kernel(call, [&] { return emit(spec); }); });
}

/// Refuses a grid larger than a GPU takes.
uint32_t checked_blocks(int64_t blocks, int64_t n);

/// Checks the arguments against the kernel's parameters, and launches it. The caller must hold
/// `Call::lock_launches`.
void launch_locked(const Call& call, const driver::LoadedKernel& kernel, uint32_t blocks,
                   std::span<const uint64_t> words, const templates::ArgumentLayout& layout);

/// This makes a call's only launch.
inline void launch(const Call& call, const driver::LoadedKernel& kernel, uint32_t blocks,
                   std::span<const uint64_t> words, const templates::ArgumentLayout& layout) {
  const auto lock = call.lock_launches();
  launch_locked(call, kernel, blocks, words, layout);
}

/// Packs the parameters of a kernel that has one thread and no graph, and launches it.
template <class Spec, class Parameters>
void launch_one_thread(const Call& call, const Spec& spec, Parameters parameters) {
  std::array<uint64_t, sizeof(Parameters) / sizeof(uint64_t)> words;
  templates::ArgumentLayout layout;
  templates::ArgumentPacker packer(words, layout);
  parameters.walk(packer, spec);
  launch(call, kernel_for(call, spec), 1, words, layout);
}

}  // namespace ocblas::blas
