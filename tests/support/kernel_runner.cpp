#include "support/kernel_runner.hpp"

#include <bit>

namespace ocblas::test {

Bytes run_kernel(driver::Device& device, const ptxgen::Kernel& kernel, uint32_t blocks,
                 std::vector<uint64_t> leading, const std::vector<Bytes>& arrays) {
  const driver::ActiveDevice active(device);
  std::vector<void*> pointers;
  for (const Bytes& array : arrays) {
    pointers.push_back(device.allocate(array.size()));
    device.copy(pointers.back(), array.data(), array.size(), nullptr);
    leading.push_back(std::bit_cast<uint64_t>(pointers.back()));
  }
  const auto loaded = device.load(kernel);
  device.launch(*loaded, {.stream = nullptr, .blocks = blocks, .arguments = leading});
  Bytes result(arrays.back().size());
  device.copy(result.data(), pointers.back(), result.size(), nullptr);
  device.synchronize(nullptr);
  for (void* pointer : pointers) device.release(pointer);
  return result;
}

}  // namespace ocblas::test
