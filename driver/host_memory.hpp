#pragma once

#include <cstddef>

namespace ocblas::driver {

/// Whether the first or the last byte of the range provably cannot be read by this process. It
/// tells freed device memory from host memory, which look alike to the driver.
bool is_unreadable_on_host(const void* pointer, size_t bytes);

}  // namespace ocblas::driver
