#pragma once

#include "driver/device.hpp"

namespace ocblas::driver {

/// The process's one simulated sm_80 device, which lasts while anything holds it.
std::shared_ptr<Device> open_sim_device(std::optional<int> ordinal);

}  // namespace ocblas::driver
