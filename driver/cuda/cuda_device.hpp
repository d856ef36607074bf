#pragma once

#include "driver/device.hpp"

namespace ocblas::driver {

/// Does what open_device does, but always opens a GPU.
std::shared_ptr<Device> open_cuda_device(std::optional<int> ordinal);

}  // namespace ocblas::driver
