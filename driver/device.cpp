#include "driver/device.hpp"

#include <cstdlib>

#include "driver/cuda/cuda_device.hpp"
#include "driver/error.hpp"
#include "driver/log.hpp"
#include "driver/sim/sim_device.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::driver {
namespace {

std::shared_ptr<Device> open_named_device(std::string_view kind, std::optional<int> ordinal) {
  if (kind == "cuda") return open_cuda_device(ordinal);
  if (kind == "sim") return open_sim_device(ordinal);
  std::string choices = "cuda, sim";
  for (const ptxgen::Target& target : ptxgen::kTargets) {
    const std::string name = format_text("sim:{}", target.sm);
    if (kind == name) return open_sim_device(ordinal, target.sm);
    choices += ", " + name;
  }
  throw DeviceError(Failure::invalid_value,
                    format_text("OCBLAS_DEVICE is '{}'; it must be {} or unset", kind, choices));
}

}  // namespace

std::shared_ptr<Device> open_device(std::optional<int> ordinal) {
  configure_log();
  const char* variable = std::getenv("OCBLAS_DEVICE");
  const std::string_view kind = variable == nullptr || *variable == '\0' ? "cuda" : variable;
  std::shared_ptr<Device> device = open_named_device(kind, ordinal);
  const DeviceFacts& facts = device->facts();
  log(LogLevel::info,
      format_text("device {}: {}, kernels for sm_{}", facts.ordinal, facts.name, facts.target.sm));
  return device;
}

}  // namespace ocblas::driver
