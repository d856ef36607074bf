#pragma once

#include <vector>

#include "driver/device.hpp"

namespace ocblas::test {

using Bytes = std::vector<uint8_t>;

/// Runs a kernel that takes `leading` and then one pointer for each array, and gives the last
/// array as it is afterwards.
Bytes run_kernel(driver::Device& device, const ptxgen::Kernel& kernel, uint32_t blocks,
                 std::vector<uint64_t> leading, const std::vector<Bytes>& arrays);

}  // namespace ocblas::test
