#include "blas/runtime/direct_launch.hpp"

#include "blas/runtime/scratch.hpp"

namespace ocblas::blas {

void run_plan(const Call& call, templates::DirectPlan& plan, std::span<const Region> regions,
              Goal goal) {
  using templates::DirectLaunch;
  const std::span<DirectLaunch> launches = plan.launches();
  std::array<const driver::LoadedKernel*, templates::DirectPlan::kMostLaunches> kernels{};
  for (size_t i = 0; i < launches.size(); ++i) {
    const DirectLaunch::Kernel& key = launches[i].kernel;
    checked_blocks(launches[i].blocks, launches[i].blocks);
    kernels[i] = &call.device->kernels().get(
        key, [&] { return load_new_kernel(call, [&] { return key.emit(key.spec); }); });
  }
  if (goal == Goal::prepare) return;

  std::optional<Scratch> scratch;
  for (DirectLaunch& launch : launches) {
    const std::optional<size_t> tickets = launch.layout.tickets;
    if (!tickets) continue;
    if (!scratch) scratch.emplace(call, plan.partial_bytes);
    launch.words[*tickets] = scratch->tickets();
    launch.words[*tickets + 1] = scratch->data();
  }
  if (scratch && scratch->workspace().bytes != 0) check_apart_from(scratch->workspace(), regions);
  const auto lock = call.lock_launches();
  for (size_t i = 0; i < launches.size(); ++i)
    launch_locked(call, *kernels[i], static_cast<uint32_t>(launches[i].blocks), launches[i].words,
                  launches[i].layout);
}

}  // namespace ocblas::blas
