// Launches the f32 kernels in the JSON on standard input, and prints the sum of the last output. It
// uses nothing of ocblas. With an argument p, element i of each input is i % p.

#include <bit>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "support/real_driver.hpp"

namespace {

using nlohmann::json;

constexpr size_t kN = 10001;
constexpr int kOtherGpu = 77;

CUdeviceptr zeros(size_t bytes) {
  CUdeviceptr address = 0;
  if (bytes == 0) return address;
  CU(cuMemAlloc, &address, bytes);
  CU(cuMemsetD8, address, uint8_t{0}, bytes);
  return address;
}

unsigned blocks_of(const json& kernel) {
  if (kernel.contains("grid")) return kernel["grid"][0];
  const auto per_block = kernel["elements_per_block"].get<size_t>();
  return static_cast<unsigned>((kN + per_block - 1) / per_block);
}

/// Kernels for sm_90 may be for no later GPU either.
bool suits_gpu(const json& kernel) {
  int major = 0;
  CU(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
  return kernel["sm"] != 90 || major == 9;
}

void encode(CUtensorMap& map, const json& parameter, CUdeviceptr address) {
  const std::map<std::string, CUtensorMapDataType> types{
      {"UINT16", CU_TENSOR_MAP_DATA_TYPE_UINT16},
      {"UINT32", CU_TENSOR_MAP_DATA_TYPE_UINT32},
      {"UINT64", CU_TENSOR_MAP_DATA_TYPE_UINT64},
      {"TFLOAT32", CU_TENSOR_MAP_DATA_TYPE_TFLOAT32}};
  const auto sizes = parameter["sizes"].get<std::array<cuuint64_t, 3>>();
  const auto strides = parameter["stride_bytes"].get<std::array<cuuint64_t, 2>>();
  const auto box = parameter["box"].get<std::array<cuuint32_t, 3>>();
  const std::array<cuuint32_t, 3> steps{1, 1, 1};
  CU(cuTensorMapEncodeTiled, &map, types.at(parameter["data_type"]), 3U,
     std::bit_cast<void*>(address), sizes.data(), strides.data(), box.data(), steps.data(),
     CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
     CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

class Launcher {
 public:
  Launcher(size_t scratch_bytes, size_t period) : scratch_(zeros(scratch_bytes)), period_(period) {}

  void launch(const json& kernel) {
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    CU(cuModuleLoadData, &module, kernel["ptx"].get<std::string>().c_str());
    CU(cuModuleGetFunction, &function, module, kernel["entry"].get<std::string>().c_str());
    const int shared = kernel.value("dynamic_shared_bytes", 0);
    if (shared > 0)
      CU(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared);

    const json& parameters = kernel["params"];
    std::vector<uint64_t> words;
    for (const json& parameter : parameters) words.push_back(word_for(parameter));
    std::vector<CUtensorMap> maps(words.size());
    std::vector<void*> arguments(words.size());
    for (size_t i = 0; i < words.size(); ++i) {
      arguments[i] = &words[i];
      if (parameters[i]["kind"] != "tensor_map") continue;
      encode(maps[i], parameters[i], words.at(parameters[i]["address_param"]));
      arguments[i] = &maps[i];
    }
    const auto block = kernel["block"].get<std::array<unsigned, 3>>();
    CU(cuLaunchKernel, function, blocks_of(kernel), 1U, 1U, block[0], block[1], block[2],
       static_cast<unsigned>(shared), nullptr, arguments.data(), nullptr);
  }

  int64_t sum_of_last_array() const {
    std::vector<float> values(last_count_);
    CU(cuMemcpyDtoH, values.data(), last_array_, 4 * values.size());
    return static_cast<int64_t>(std::accumulate(values.begin(), values.end(), 0.0));
  }

 private:
  uint64_t word_for(const json& parameter) {
    const std::string kind = parameter["kind"];
    if (kind == "count") return kN;
    if (kind == "fixed") return parameter["value"];
    if (kind == "scalar") return std::bit_cast<uint32_t>(3.0F);
    if (kind == "scratch") return scratch_ + parameter["offset"].get<size_t>();
    if (kind == "tickets") return zeros(parameter["bytes"]);
    if (kind == "tensor_map") return 0;

    const auto shape = parameter.value("shape", std::vector{kN});
    last_count_ = std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies());
    CUdeviceptr& array = arrays_[parameter.value("variable", parameter["name"].get<std::string>())];
    if (array == 0) {
      std::vector<float> values(last_count_);
      for (size_t i = 0; i < values.size(); ++i)
        values[i] = static_cast<float>(period_ == 0 ? i + arrays_.size() - 1 : i % period_);
      array = zeros(4 * values.size());
      CU(cuMemcpyHtoD, array, values.data(), 4 * values.size());
    }
    last_array_ = array;
    return array + parameter.value("offset", size_t{0});
  }

  CUdeviceptr scratch_;
  size_t period_;
  std::map<std::string, CUdeviceptr> arrays_;
  CUdeviceptr last_array_ = 0;
  size_t last_count_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  try {
    json kernels = json::parse(std::cin);
    if (!kernels.is_array()) kernels = json::array({kernels});
    CUcontext context = nullptr;
    CU(cuInit, 0U);
    CU(cuDevicePrimaryCtxRetain, &context, 0);
    CU(cuCtxSetCurrent, context);
    if (!suits_gpu(kernels[0])) return kOtherGpu;
    Launcher launcher(kernels[0].value("scratch_bytes", size_t{0}),
                      argc > 1 ? std::stoul(argv[1]) : 0);
    for (const json& kernel : kernels) launcher.launch(kernel);
    std::cout << launcher.sum_of_last_array() << '\n';
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
