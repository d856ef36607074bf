// This file has the C functions that create and destroy handles, and read or change their settings.

#include "blas/runtime/handle.hpp"

#include "ptxgen/text.hpp"

namespace ocblas::blas {
namespace {

void create(ocblas_handle_t* result, std::optional<int> ordinal) {
  required(result, "handle");
  auto handle = std::make_unique<HandleState>();
  handle->device = driver::open_device(ordinal);
  handle->retired_streams = RetiredStreams::of(*handle->device);
  *result = Handles::add(std::move(handle));
}

template <class Slots>
auto& slot(Slots& slots, int which, std::string_view type) {
  if (static_cast<size_t>(which) >= slots.size()) {
    throw Refusal(OCBLAS_STATUS_INVALID_VALUE,
                  format_text("which is {}, and an {} is 0 to {}", which, type, slots.size() - 1));
  }
  return slots[static_cast<size_t>(which)];
}

std::atomic<bool>& option(HandleState& handle, ocblas_option_t which) {
  return slot(handle.options, which, "ocblas_option_t");
}

void require_pointer_mode(ocblas_pointer_mode_t mode) {
  if (mode != OCBLAS_POINTER_MODE_HOST && mode != OCBLAS_POINTER_MODE_DEVICE) {
    throw Refusal(OCBLAS_STATUS_INVALID_VALUE,
                  format_text("mode is {}, and an ocblas_pointer_mode_t is 0 or 1", int{mode}));
  }
}

void require_math_mode(ocblas_math_t mode) {
  if (mode != OCBLAS_MATH_DEFAULT && mode != OCBLAS_MATH_TF32 && mode != OCBLAS_MATH_FMA) {
    throw Refusal(OCBLAS_STATUS_INVALID_VALUE,
                  format_text("mode is {}, and an ocblas_math_t is 0, 1 or 2", int{mode}));
  }
}

}  // namespace

void refuse_destroyed_stream(driver::Stream stream) {
  throw Refusal(
      OCBLAS_STATUS_INVALID_VALUE,
      format_text(
          "the handle's stream {} has been destroyed; give it another with ocblas_set_stream",
          fmt::ptr(stream)));
}

}  // namespace ocblas::blas

using namespace ocblas::blas;

ocblas_status_t ocblas_create(ocblas_handle_t* handle) {
  return guarded(__func__, [&] { create(handle, std::nullopt); });
}

ocblas_status_t ocblas_create_on(ocblas_handle_t* handle, int device) {
  return guarded(__func__, [&] { create(handle, device); });
}

ocblas_status_t ocblas_destroy(ocblas_handle_t handle) {
  return guarded(__func__, [&] {
    if (handle != nullptr) Handles::remove(handle);
  });
}

ocblas_status_t ocblas_get_device(ocblas_handle_t handle, int* device) {
  return guarded(__func__, [&] {
    required(device, "device") = Handles::find(handle)->device->facts().ordinal;
  });
}

ocblas_status_t ocblas_is_current(ocblas_handle_t handle, int* is_current) {
  return guarded(__func__, [&] {
    required(is_current, "is_current") = Handles::find(handle)->device->is_current() ? 1 : 0;
  });
}

ocblas_status_t ocblas_set_option(ocblas_handle_t handle, ocblas_option_t which, int64_t value) {
  return guarded(__func__, [&] {
    const Handles::Pin target = Handles::find(handle);
    std::atomic<bool>& setting = option(*target, which);
    if (value != 0 && value != 1) {
      throw Refusal(OCBLAS_STATUS_INVALID_VALUE,
                    ocblas::format_text("value is {}; it must be 0 or 1", value));
    }
    setting = value == 1;
  });
}

ocblas_status_t ocblas_get_option(ocblas_handle_t handle, ocblas_option_t which, int64_t* value) {
  return guarded(__func__,
                 [&] { required(value, "value") = option(*Handles::find(handle), which) ? 1 : 0; });
}

ocblas_status_t ocblas_get_counter(ocblas_handle_t handle, ocblas_counter_t which, int64_t* value) {
  return guarded(__func__, [&] {
    required(value, "value") = slot(Handles::find(handle)->counters, which, "ocblas_counter_t");
  });
}

ocblas_status_t ocblas_set_pointer_mode(ocblas_handle_t handle, ocblas_pointer_mode_t mode) {
  return guarded(__func__, [&] {
    const Handles::Pin target = Handles::find(handle);
    require_pointer_mode(mode);
    target->pointer_mode = mode;
  });
}

ocblas_status_t ocblas_get_pointer_mode(ocblas_handle_t handle, ocblas_pointer_mode_t* mode) {
  return guarded(__func__, [&] { required(mode, "mode") = Handles::find(handle)->pointer_mode; });
}

ocblas_status_t ocblas_set_math_mode(ocblas_handle_t handle, ocblas_math_t mode) {
  return guarded(__func__, [&] {
    const Handles::Pin target = Handles::find(handle);
    require_math_mode(mode);
    target->math_mode = mode;
  });
}

ocblas_status_t ocblas_get_math_mode(ocblas_handle_t handle, ocblas_math_t* mode) {
  return guarded(__func__, [&] { required(mode, "mode") = Handles::find(handle)->math_mode; });
}

ocblas_status_t ocblas_push_thread_pointer_mode(ocblas_pointer_mode_t mode) {
  return guarded(__func__, [&] {
    require_pointer_mode(mode);
    auto& [modes, depth] = thread_pointer_modes;
    if (depth == modes.size()) {
      throw Refusal(OCBLAS_STATUS_LIMIT_EXCEEDED,
                    ocblas::format_text("this thread has pushed {} modes; pop each one", depth));
    }
    modes[depth++] = mode;
  });
}

ocblas_status_t ocblas_pop_thread_pointer_mode() {
  return guarded(__func__, [] {
    if (thread_pointer_modes.depth == 0) {
      throw Refusal(OCBLAS_STATUS_INVALID_VALUE, "this thread has no mode to pop");
    }
    --thread_pointer_modes.depth;
  });
}

ocblas_status_t ocblas_set_thread_settings(const ocblas_settings_t* settings) {
  return guarded(__func__, [&] {
    if (settings == nullptr) return thread_settings.reset();
    require_pointer_mode(settings->pointer_mode);
    require_math_mode(settings->math_mode);
    thread_settings = *settings;
  });
}
