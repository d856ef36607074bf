#pragma once

#include "driver/cuda/api.hpp"
#include "driver/device.hpp"

namespace ocblas::driver::cuda {

/// Implements Device::extent for the current context. It takes one query, except over mapped
/// virtual memory.
Extent find_extent(const Api& api, Address address, size_t wanted_bytes, Access access);

/// Returns true if this is the host's address of memory that the device has at another address.
bool is_aliased(const Api& api, Address address);

/// This is a cheaper query, which fails for memory that nobody may read. It is not known to tell
/// another device's memory from ours, so it is only for processes that see one device.
inline bool is_in_one_allocation(const Api& api, Address address, size_t bytes) {
  Address start = 0;
  size_t size = 0;
  return api.address_range(&start, &size, address) == kSuccess && bytes <= start + size - address;
}

}  // namespace ocblas::driver::cuda
