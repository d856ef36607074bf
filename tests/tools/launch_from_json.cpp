// Launches an f32 kernel from the JSON on standard input. It uses nothing of ocblas.

#include <bit>
#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>

#include "support/real_driver.hpp"

namespace {

constexpr size_t kN = 10001;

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
  std::vector<float> values(kN);
  float first_value = 0;
  for (const nlohmann::json& parameter : kernel["params"]) {
    CUdeviceptr& slot = slots[arguments.size()];
    arguments.push_back(&slot);
    if (parameter["kind"] == "count") {
      slot = kN;
    } else if (parameter["kind"] == "scalar") {
      slot = std::bit_cast<uint32_t>(3.0F);
    } else {
      std::iota(values.begin(), values.end(), first_value++);
      CU(cuMemAlloc, &slot, 4 * kN);
      CU(cuMemcpyHtoD, slot, values.data(), 4 * kN);
    }
  }

  const auto per_block = kernel["elements_per_block"].get<size_t>();
  const auto blocks = static_cast<unsigned>((kN + per_block - 1) / per_block);
  const auto block = kernel["block"].get<std::array<unsigned, 3>>();
  CU(cuLaunchKernel, function, blocks, 1U, 1U, block[0], block[1], block[2], 0U, nullptr,
     arguments.data(), nullptr);
  CU(cuMemcpyDtoH, values.data(), slots.back(), 4 * kN);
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
