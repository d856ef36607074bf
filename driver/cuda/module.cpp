#include "driver/cuda/module.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "driver/cuda/nvrtc.hpp"
#include "driver/error.hpp"
#include "driver/log.hpp"
#include "ptxgen/cuda_printer.hpp"
#include "ptxgen/printer.hpp"
#include "ptxgen/text.hpp"
#include "ptxgen/verifier.hpp"

namespace ocblas::driver::cuda {
namespace {

std::string image_of(const Api& api, const ptxgen::Kernel& kernel) {
  const bool is_cuda = !kernel.functions.empty();
  std::string text = is_cuda ? ptxgen::print_cuda(kernel) : ptxgen::print_ptx(kernel);
  log(LogLevel::trace, text);
  if (!is_cuda) return text;
  // A driver refuses the PTX of a later NVRTC, and takes its machine code within a major version.
  int driver_version = 0;
  api.call(api.driver_version, &driver_version);
  const Nvrtc& nvrtc = Nvrtc::open();
  return nvrtc.compile(
      text, kernel.target.sm,
      nvrtc.version() <= driver_version ? Nvrtc::Output::ptx : Nvrtc::Output::cubin);
}

CUmod_st* compile(const Api& api, const ptxgen::Kernel& kernel) {
  const std::string image = image_of(api, kernel);

  std::array<char, 2048> jit_log{};
  std::array<int, 2> options{kJitErrorLog, kJitErrorLogSize};
  std::array<void*, 2> values{jit_log.data(), std::bit_cast<void*>(jit_log.size() - 1)};
  CUmod_st* module = nullptr;
  const Result result =
      api.load_module(&module, image.c_str(), options.size(), options.data(), values.data());
  if (result == kSuccess) return module;
  if (result < kFirstLoadError || result > kLastLoadError) api.fail(api.load_module.symbol, result);

  const ptxgen::Target& target = kernel.target;
  throw DeviceError(
      Failure::compile,
      format_text("the driver did not compile {} (sm_{}, for CUDA {} or later): {}{}{}",
                  kernel.name, target.sm, version_name(target.cuda_version), api.describe(result),
                  jit_log[0] == '\0' ? "" : ": ", jit_log.data()));
}

}  // namespace

Module::Module(const Context& context, const ptxgen::Kernel& kernel)
    : context_(context),
      block_threads_(static_cast<unsigned>(kernel.block_threads)),
      shared_bytes_(kernel.dynamic_shared_bytes()),
      tensor_maps_(static_cast<size_t>(
          std::ranges::count_if(kernel.parameters, &ptxgen::Parameter::is_tensor_map))),
      may_launch_early_(ptxgen::may_launch_early(kernel)) {
  const Api& api = context.api();
  const RelaxedCapture relaxed(api);
  module_ = compile(api, kernel);
  try {
    api.call(api.get_function, &function_, module_, kernel.name.c_str());
    if (shared_bytes_ > 0)
      api.call(api.set_function_attribute, function_, kFunctionDynamicShared,
               static_cast<int>(shared_bytes_));
  } catch (const DeviceError&) {
    api.unload_module(module_);
    throw;
  }
}

Module::~Module() {
  context_.clean_up([this] { context_.api().unload_module(module_); });
}

void Module::launch(const Launch& launch) const {
  // The driver reads each parameter's own width, from the low end of its slot.
  static_assert(std::endian::native == std::endian::little);
  std::array<void*, Launch::kMaxArguments> arguments;
  const auto place_of = [](const uint64_t& bits) { return const_cast<uint64_t*>(&bits); };
  for (size_t i = 0; i < tensor_maps_; ++i)
    arguments[i] = place_of(launch.arguments[i * ptxgen::kTensorMapWords]);
  std::ranges::transform(launch.arguments.subspan(tensor_maps_ * ptxgen::kTensorMapWords),
                         &arguments[tensor_maps_], place_of);
  LaunchAttribute dependent{.id = kLaunchDependent, .value = 1, .rest_of_union = {}};
  const LaunchConfig config{.grid_x = launch.blocks,
                            .grid_y = 1,
                            .grid_z = 1,
                            .block_x = block_threads_,
                            .block_y = 1,
                            .block_z = 1,
                            .shared_bytes = shared_bytes_,
                            .stream = launch.stream,
                            .attributes = &dependent,
                            .attribute_count = launch.dependent && may_launch_early_ ? 1U : 0U};
  const Api& api = context_.api();
  api.call(api.launch_kernel, &config, function_, arguments.data(), nullptr);
}

}  // namespace ocblas::driver::cuda
