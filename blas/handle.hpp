#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include "blas/error.hpp"
#include "blas/trail.hpp"
#include "blas/workspace.hpp"
#include "driver/device.hpp"

/// What an ocblas_handle_t points at.
struct ocblas_handle {
  static constexpr std::string_view kKind = "handle";

  std::shared_ptr<ocblas::driver::Device> device;
  std::atomic<ocblas::driver::Stream> stream = nullptr;
  std::atomic<ocblas_pointer_mode_t> pointer_mode = OCBLAS_POINTER_MODE_HOST;
  std::atomic<ocblas_math_t> math_mode = OCBLAS_MATH_DEFAULT;
  std::array<std::atomic<bool>, 2> options{true, true};  ///< by ocblas_option_t
  std::array<std::atomic<int64_t>, 2> counters{};        ///< by ocblas_counter_t
  ocblas::blas::WorkspaceSetting workspace;
  ocblas::blas::Trail trail;
  std::mutex launching;
};

namespace ocblas::blas {

/// Of a fixed size, so that it allocates nothing and still works in a static destructor.
struct PointerModeStack {
  std::array<ocblas_pointer_mode_t, 16> modes{};
  size_t depth = 0;
};
inline constinit thread_local PointerModeStack thread_pointer_modes;

inline ocblas_pointer_mode_t pointer_mode_for(const ocblas_handle& handle) {
  const auto& [modes, depth] = thread_pointer_modes;
  return depth == 0 ? handle.pointer_mode.load() : modes[depth - 1];
}

/// One call of the API: the handle's settings as they were at its start, and its context current.
struct Call {
  explicit Call(ocblas_handle_t h)
      : handle(required(h, "handle")),
        device(*handle.device),
        stream(handle.stream),
        pointer_checks(handle.options[OCBLAS_OPTION_POINTER_CHECKS]),
        dependent_launch(handle.options[OCBLAS_OPTION_DEPENDENT_LAUNCH]),
        scalars_on_device(pointer_mode_for(handle) == OCBLAS_POINTER_MODE_DEVICE),
        allows_tf32(handle.math_mode == OCBLAS_MATH_TF32) {}

  void count(ocblas_counter_t counter) const {
    handle.counters[static_cast<size_t>(counter)].fetch_add(1, std::memory_order_relaxed);
  }

  /// Asks the device once.
  bool is_capturing() const {
    if (!capturing) capturing = device->is_capturing(stream);
    return *capturing;
  }

  /// While it lasts, no other call on the handle launches into this stream. Take any Scratch first.
  std::unique_lock<std::mutex> take_turn() const {
    if (driver::is_per_thread(stream)) return {};
    return std::unique_lock(handle.launching);
  }

  ocblas_handle& handle;
  const driver::ActiveDevice device;
  driver::Stream stream;
  bool pointer_checks;
  bool dependent_launch;
  bool scalars_on_device;
  bool allows_tf32;
  mutable std::optional<bool> capturing;
};

}  // namespace ocblas::blas
