#pragma once

#include <string>

#include "ocblas/error.hpp"

/// This file keeps the library's handles: one for each thread and device, so that each thread can
/// be on a stream of its own.
namespace ocblas::python {

/// This is the stream that an Array's work goes on, which is CUDA's legacy default stream.
inline constexpr ocblas_stream_t kHomeStream = nullptr;

struct Options {
  uint8_t math_mode = OCBLAS_MATH_DEFAULT;
  bool pointer_checks = true;
  bool dependent_launch = true;

  bool operator==(const Options&) const = default;
};

/// Every thread's later calls follow these.
void set_options(Options options);
Options options();

/// Returns true if arrays on the host may be arguments, as on the simulator without pointer checks.
bool takes_host_memory();

/// Returns this thread's handle, set to the stream. The first use of a device starts the driver,
/// which takes long, so the GIL must not be held.
ocblas_handle_t handle_on(int device, ocblas_stream_t stream = kHomeStream);

/// Returns a handle that lives as long as the process and is on the home stream. Only a device that
/// has been used has one. It serves destructors, which may run after a thread's handles have gone.
ocblas_handle_t lasting_handle(int device);

bool is_capturing(ocblas_handle_t handle);

/// From now on, report_bad_indices looks at this thread's handle. The GIL must not be held.
void watch_for_bad_indices(int device);
/// Throws once if a kernel on the device has met an index out of range, whichever thread ran it.
void report_bad_indices(int device);

/// Waits for all work on every device that has been used.
void synchronize_devices();

[[noreturn]] inline void refuse(const std::string& message,
                                ocblas_status_t status = OCBLAS_STATUS_INVALID_VALUE) {
  throw Error(status, message);
}

}  // namespace ocblas::python
