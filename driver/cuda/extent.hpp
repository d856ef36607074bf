#pragma once

#include "driver/cuda/api.hpp"
#include "driver/device.hpp"

namespace ocblas::driver::cuda {

/// Device::extent, for the current context. One query, except over mapped virtual memory.
Extent find_extent(const Api& api, Address address, size_t wanted_bytes, Access access);

}  // namespace ocblas::driver::cuda
