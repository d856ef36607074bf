#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include "blas/checks/error.hpp"
#include "blas/runtime/bad_indices.hpp"
#include "blas/runtime/l2_direction.hpp"
#include "blas/runtime/registry.hpp"
#include "blas/runtime/retired_streams.hpp"
#include "blas/runtime/workspace.hpp"
#include "driver/device.hpp"

namespace ocblas::blas {

/// An ocblas_handle_t stands for one of these.
struct HandleState {
  using Id = ocblas_handle_t;
  static constexpr std::string_view kKind = "handle";

  std::shared_ptr<driver::Device> device;
  std::shared_ptr<RetiredStreams> retired_streams;
  std::atomic<driver::Stream> stream = nullptr;
  /// This equals `stream` once that has been destroyed through another handle.
  std::atomic<driver::Stream> destroyed_stream = nullptr;
  std::atomic<ocblas_pointer_mode_t> pointer_mode = OCBLAS_POINTER_MODE_HOST;
  std::atomic<ocblas_math_t> math_mode = OCBLAS_MATH_DEFAULT;
  /// These two are indexed by ocblas_option_t and ocblas_counter_t.
  std::array<std::atomic<bool>, 2> options{true, true};
  std::array<std::atomic<int64_t>, 2> counters{};
  OptionalSetting<Workspace> workspace;
  OptionalSetting<ScratchAllocator> scratch_allocator;
  L2Direction l2_direction;
  BadIndices bad_indices;
  /// Doing without this lock or the atomic counters makes a call no faster, and neither does
  /// link-time optimisation.
  std::mutex launching;
};

using Handles = Registry<HandleState>;

/// The stack has a fixed size, so that it allocates nothing and still works in a static destructor.
struct PointerModeStack {
  std::array<ocblas_pointer_mode_t, 16> modes{};
  size_t depth = 0;
};
inline constinit thread_local PointerModeStack thread_pointer_modes;

inline constinit thread_local std::optional<ocblas_settings_t> thread_settings;

inline ocblas_pointer_mode_t pointer_mode_for(const HandleState& handle) {
  const auto& [modes, depth] = thread_pointer_modes;
  if (depth != 0) return modes[depth - 1];
  return thread_settings ? thread_settings->pointer_mode : handle.pointer_mode.load();
}

[[noreturn]] void refuse_destroyed_stream(driver::Stream stream);

/// This lives for one call of the API. It holds the handle's settings as they were at the start,
/// and keeps the handle's context current.
struct Call {
  explicit Call(ocblas_handle_t h)
      : pin(Handles::find(h)),
        handle(*pin),
        device(*handle.device),
        stream(thread_settings ? thread_settings->stream : handle.stream.load()),
        pointer_checks(handle.options[OCBLAS_OPTION_POINTER_CHECKS]),
        dependent_launch(handle.options[OCBLAS_OPTION_DEPENDENT_LAUNCH]),
        scalars_on_device(pointer_mode_for(handle) == OCBLAS_POINTER_MODE_DEVICE),
        math_mode(thread_settings ? thread_settings->math_mode : handle.math_mode.load()) {
    if (stream != nullptr && stream == handle.destroyed_stream) refuse_destroyed_stream(stream);
  }

  void count(ocblas_counter_t counter) const {
    handle.counters[static_cast<size_t>(counter)].fetch_add(1, std::memory_order_relaxed);
  }

  /// TF32 is only for gemm and `@`, so the other routines that multiply call this first.
  void forbid_tf32() const {
    if (math_mode == OCBLAS_MATH_TF32) math_mode = OCBLAS_MATH_DEFAULT;
  }

  /// Asks the device only the first time.
  bool is_capturing() const {
    if (!capturing) capturing = device->is_capturing(stream);
    return *capturing;
  }

  /// While the lock is held, no other call on the handle launches into this stream. Take any
  /// Scratch before it.
  std::unique_lock<std::mutex> lock_launches() const {
    if (driver::is_per_thread(stream)) return {};
    return std::unique_lock(handle.launching);
  }

  const Handles::Pin pin;
  HandleState& handle;
  const driver::ActiveDevice device;
  driver::Stream stream;
  bool pointer_checks;
  bool dependent_launch;
  bool scalars_on_device;
  mutable ocblas_math_t math_mode;
  mutable std::optional<bool> capturing;
};

}  // namespace ocblas::blas
