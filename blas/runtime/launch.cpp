#include "blas/runtime/launch.hpp"

#include <fmt/ranges.h>

#include <chrono>

#include "driver/log.hpp"
#include "ptxgen/float_environment.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::blas {
namespace {

void check_parameters(const ptxgen::Kernel& kernel) {
  size_t bytes = 0;
  for (const ptxgen::Parameter& parameter : kernel.parameters) {
    const auto size = static_cast<size_t>(bytes_of(parameter.type));
    bytes = (bytes + size - 1) / size * size +
            (parameter.is_tensor_map ? 8 * ptxgen::kTensorMapWords : size);
  }
  if (bytes <= driver::Launch::kMaxArgumentBytes) return;
  throw Refusal(
      OCBLAS_STATUS_LIMIT_EXCEEDED,
      format_text("the scalars and strides take {} bytes, and the limit of one launch is {}", bytes,
                  driver::Launch::kMaxArgumentBytes));
}

}  // namespace

std::unique_ptr<driver::LoadedKernel> load_new_kernel(
    const Call& call, const std::function<ptxgen::Kernel()>& generate) {
  using Clock = std::chrono::steady_clock;
  const ptxgen::DefaultFloatEnvironment environment;
  // Evicted kernels are unloaded here, so that warm calls pay nothing for it.
  call.device->kernels().unload_evicted(
      call.is_capturing() ? std::nullopt : std::optional(call.stream),
      [&] { call.device->synchronize(call.stream); });
  const Clock::time_point start = Clock::now();
  ptxgen::Kernel kernel = generate();
  check_parameters(kernel);
  const std::string name = kernel.name;
  ptxgen::ParameterHash parameters;
  for (const ptxgen::Parameter& parameter : kernel.parameters)
    parameters.add(parameter.type, parameter.is_tensor_map);
  std::unique_ptr<driver::LoadedKernel> loaded = call.device->load(std::move(kernel));
  loaded->parameters = parameters;
  call.count(OCBLAS_COUNTER_KERNELS_GENERATED);
  if (driver::log_enabled(driver::LogLevel::debug)) {
    const std::chrono::duration<double, std::milli> taken = Clock::now() - start;
    driver::log(driver::LogLevel::debug, format_text("{} ready in {:.2f} ms", name, taken.count()));
  }
  return loaded;
}

uint32_t checked_blocks(int64_t blocks, int64_t n) {
  if (blocks > ptxgen::kMaxGridBlocks) {
    throw Refusal(OCBLAS_STATUS_LIMIT_EXCEEDED,
                  format_text("n is {}, which takes {} blocks; one launch has at most {}", n,
                              blocks, ptxgen::kMaxGridBlocks));
  }
  return static_cast<uint32_t>(blocks);
}

void launch_locked(const Call& call, const driver::LoadedKernel& kernel, uint32_t blocks,
                   std::span<const uint64_t> words, const templates::ArgumentLayout& layout) {
  if (layout.hash != kernel.parameters)
    throw std::logic_error("a launch's arguments are not those that its kernel takes");
  const std::span<const uint64_t> arguments = words.first(layout.size);
  if (driver::log_enabled(driver::LogLevel::trace)) {
    driver::log(driver::LogLevel::trace,
                format_text("launch of {} blocks on stream {} with {:#x}", blocks,
                            fmt::ptr(call.stream), fmt::join(arguments, ", ")));
  }
  call.device->launch(kernel, {.stream = call.stream,
                               .blocks = blocks,
                               .arguments = arguments,
                               .dependent = call.dependent_launch,
                               .unchecked_memory = !call.pointer_checks});
  call.count(OCBLAS_COUNTER_LAUNCHES);
}

}  // namespace ocblas::blas
