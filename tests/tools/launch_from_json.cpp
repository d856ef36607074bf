// Launches an f32 kernel from the JSON on standard input. It uses nothing of ocblas.

#include <bit>
#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>

#include "support/real_driver.hpp"

namespace {

constexpr size_t kN = 10001;

CUdeviceptr zeros(size_t bytes) {
  CUdeviceptr address = 0;
  if (bytes == 0) return address;
  CU(cuMemAlloc, &address, bytes);
  CU(cuMemsetD8, address, uint8_t{0}, bytes);
  return address;
}

unsigned blocks_of(const nlohmann::json& kernel) {
  if (kernel.contains("grid")) return kernel["grid"][0];
  const auto per_block = kernel["elements_per_block"].get<size_t>();
  return static_cast<unsigned>((kN + per_block - 1) / per_block);
}

int64_t launch_and_sum(const nlohmann::json& kernel) {
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  CU(cuInit, 0U);
  CU(cuDevicePrimaryCtxRetain, &context, 0);
  CU(cuCtxSetCurrent, context);
  CU(cuModuleLoadData, &module, kernel["ptx"].get<std::string>().c_str());
  CU(cuModuleGetFunction, &function, module, kernel["entry"].get<std::string>().c_str());

  std::vector<CUdeviceptr> slots(kernel["params"].size());
  std::vector<void*> arguments;
  std::vector<float> values;
  float first_value = 0;
  CUdeviceptr last_array = 0;
  const CUdeviceptr scratch = zeros(kernel.value("scratch_bytes", size_t{0}));
  for (const nlohmann::json& parameter : kernel["params"]) {
    CUdeviceptr& slot = slots[arguments.size()];
    arguments.push_back(&slot);
    if (parameter["kind"] == "count") {
      slot = kN;
    } else if (parameter["kind"] == "fixed") {
      slot = parameter["value"];
    } else if (parameter["kind"] == "scalar") {
      slot = std::bit_cast<uint32_t>(3.0F);
    } else if (parameter["kind"] == "scratch") {
      slot = scratch + parameter["offset"].get<size_t>();
    } else if (parameter["kind"] == "tickets") {
      slot = zeros(parameter["bytes"]);
    } else {
      const auto shape = parameter.value("shape", std::vector{kN});
      values.resize(std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies()));
      std::iota(values.begin(), values.end(), first_value++);
      last_array = slot = zeros(4 * values.size());
      CU(cuMemcpyHtoD, slot, values.data(), 4 * values.size());
    }
  }

  const unsigned blocks = blocks_of(kernel);
  const auto block = kernel["block"].get<std::array<unsigned, 3>>();
  CU(cuLaunchKernel, function, blocks, 1U, 1U, block[0], block[1], block[2], 0U, nullptr,
     arguments.data(), nullptr);
  CU(cuMemcpyDtoH, values.data(), last_array, 4 * values.size());
  return static_cast<int64_t>(std::accumulate(values.begin(), values.end(), 0.0));
}

}  // namespace

int main() {
  try {
    std::cout << launch_and_sum(nlohmann::json::parse(std::cin)) << '\n';
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
