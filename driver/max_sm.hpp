#pragma once

namespace ocblas::driver {

/// Returns the newest target that OCBLAS_MAX_SM allows, so that an older GPU's kernels can be tried
/// on a newer one. It throws DeviceError if the variable names no target.
int max_sm();

}  // namespace ocblas::driver
