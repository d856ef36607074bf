#include "driver/device.hpp"

#include <cstdlib>

#include "driver/cuda/cuda_device.hpp"
#include "driver/error.hpp"
#include "driver/log.hpp"
#include "driver/sim/sim_device.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::driver {

std::shared_ptr<Device> open_device(std::optional<int> ordinal) {
  configure_log();
  const char* variable = std::getenv("OCBLAS_DEVICE");
  const std::string_view kind = variable == nullptr || *variable == '\0' ? "cuda" : variable;
  if (kind != "cuda" && kind != "sim") {
    throw DeviceError(Failure::invalid_value,
                      format_text("OCBLAS_DEVICE is '{}'; it must be cuda, sim or unset", kind));
  }
  std::shared_ptr<Device> device =
      kind == "sim" ? open_sim_device(ordinal) : open_cuda_device(ordinal);
  const DeviceFacts& facts = device->facts();
  log(LogLevel::info,
      format_text("device {}: {}, kernels for sm_{}", facts.ordinal, facts.name, facts.target.sm));
  return device;
}

}  // namespace ocblas::driver
