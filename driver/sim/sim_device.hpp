#pragma once

#include "driver/device.hpp"

namespace ocblas::driver {

/// Returns the process's simulated device of one kind, which lasts while anything holds it.
///
/// With `sm`, one of kTargets, it stands for that GPU: it obeys OCBLAS_MAX_SM and
/// OCBLAS_SIM_MULTIPROCESSORS, and refuses kernels that are past the GPU's limits. Without, it asks
/// for sm_80's kernels and loads any.
std::shared_ptr<Device> open_sim_device(std::optional<int> ordinal,
                                        std::optional<int> sm = std::nullopt);

}  // namespace ocblas::driver
