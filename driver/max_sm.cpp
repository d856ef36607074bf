#include "driver/max_sm.hpp"

#include <cstdlib>

#include "driver/error.hpp"
#include "ptxgen/ir/target.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::driver {

int max_sm() {
  const char* variable = std::getenv("OCBLAS_MAX_SM");
  if (variable == nullptr || *variable == '\0') return ptxgen::kTargets.back().sm;
  std::string choices;
  for (const ptxgen::Target& target : ptxgen::kTargets) {
    if (std::to_string(target.sm) == variable) return target.sm;
    choices += format_text("{}, ", target.sm);
  }
  throw DeviceError(Failure::invalid_value,
                    format_text("OCBLAS_MAX_SM is '{}'; it must be {}or unset", variable, choices));
}

}  // namespace ocblas::driver
