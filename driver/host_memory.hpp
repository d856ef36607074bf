#pragma once

#include "driver/device.hpp"

namespace ocblas::driver {

/// Returns true if this process provably cannot access some page of the range. It tells freed
/// device memory from host memory, which look alike to the driver. Nothing is changed.
bool is_inaccessible_on_host(const void* pointer, size_t bytes, Access access);

}  // namespace ocblas::driver
