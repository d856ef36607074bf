#pragma once

#include "driver/device.hpp"

namespace ocblas::driver {

/// As open_device, always on a GPU.
std::shared_ptr<Device> open_cuda_device(std::optional<int> ordinal);

}  // namespace ocblas::driver
