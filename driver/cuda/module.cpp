#include "driver/cuda/module.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "driver/cuda/nvrtc_build.hpp"
#include "driver/error.hpp"
#include "driver/log.hpp"
#include "ptxgen/ir/verifier.hpp"
#include "ptxgen/print/cuda_printer.hpp"
#include "ptxgen/print/printer.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::driver::cuda {
namespace {

std::string image_of(const Api& api, const ptxgen::Kernel& kernel) {
  const bool is_cuda = !kernel.functions.empty();
  std::string text = is_cuda ? ptxgen::print_cuda(kernel) : ptxgen::print_ptx(kernel);
  log(LogLevel::trace, text);
  if (!is_cuda) return text;
  Loader loader{.sm = api.sm(), .is_integrated = api.attribute(kAttributeIntegrated) != 0};
  api.call(api.driver_version, &loader.version);
  const Nvrtc& nvrtc = Nvrtc::open();
  const Build build = choose_build(nvrtc.version(), nvrtc.architectures(), loader, kernel.target);
  return nvrtc.compile(text, build.sm, build.output);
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
    can_launch = kernel.cluster_blocks == 1 || has_room_for_cluster(kernel.cluster_blocks);
  } catch (const DeviceError&) {
    api.unload_module(module_);
    throw;
  }
}

Module::~Module() {
  context_.clean_up([this] { context_.api().unload_module(module_); });
}

LaunchConfig Module::config_for(unsigned blocks, Stream stream) const {
  return {.grid_x = blocks,
          .grid_y = 1,
          .grid_z = 1,
          .block_x = block_threads_,
          .block_y = 1,
          .block_z = 1,
          .shared_bytes = shared_bytes_,
          .stream = stream,
          .attributes = nullptr,
          .attribute_count = 0};
}

// No attribute tells this, since it depends on the kernel and on how much of the GPU the context
// has.
bool Module::has_room_for_cluster(int blocks) const {
  LaunchAttribute sizes{.id = kLaunchClusterSizes, .value = {blocks, 1, 1}};
  LaunchConfig config = config_for(static_cast<unsigned>(blocks), nullptr);
  config.attributes = &sizes;
  config.attribute_count = 1;
  const Api& api = context_.api();
  int clusters = 0;
  const Result result = api.active_clusters(&clusters, function_, &config);
  if (result != kSuccess && result != kInvalidClusterSize)
    api.fail(api.active_clusters.symbol, result);
  if (result == kSuccess && clusters > 0) return true;
  log(LogLevel::info, format_text("the context has no room for a cluster of {} blocks", blocks));
  return false;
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
  LaunchAttribute dependent{.id = kLaunchDependent, .value = {1}};
  LaunchConfig config = config_for(launch.blocks, launch.stream);
  config.attributes = &dependent;
  config.attribute_count = launch.dependent && may_launch_early_ ? 1U : 0U;
  const Api& api = context_.api();
  api.call(api.launch_kernel, &config, function_, arguments.data(), nullptr);
}

}  // namespace ocblas::driver::cuda
