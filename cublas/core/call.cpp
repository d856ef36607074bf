#include "cublas/core/call.hpp"

#include "cublas/core/addresses.hpp"

namespace ocblas::cublas {

Call::Call(const Context& context, const ocblas_settings_t& settings)
    : handle_(context.handle), settings_(settings) {
  check(ocblas_set_thread_settings(&settings_));
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has loaded libocblas
Call::~Call() {
  for (void* memory : allocated_) ocblas_free_async(handle_, memory);
  ocblas_set_thread_settings(nullptr);
}

void Call::set_stream(Stream stream) {
  settings_.stream = stream;
  check(ocblas_set_thread_settings(&settings_));
}

void Call::set_math_mode(ocblas_math_t mode) {
  if (settings_.math_mode == mode) return;
  settings_.math_mode = mode;
  check(ocblas_set_thread_settings(&settings_));
}

void Call::set_pointer_mode(ocblas_pointer_mode_t mode) {
  settings_.pointer_mode = mode;
  check(ocblas_set_thread_settings(&settings_));
}

void Call::check_length(std::string_view name, const void* array, int64_t count,
                        size_t element_bytes) const {
  if (count > 0 && array == nullptr) refuse_value(name, " is null");
  const size_t bytes = bytes_in(count, static_cast<int64_t>(element_bytes));
  // A copy onto itself is checked, and then not made.
  const ocblas_status_t status =
      ocblas_memcpy_async(handle_, const_cast<void*>(array), array, bytes);
  if (status != OCBLAS_STATUS_BUFFER_TOO_SMALL) return check(status);
  int64_t needed = 0;
  int64_t held = 0;
  check(ocblas_last_error_sizes(&needed, &held));
  refuse_value(name, " holds ", held / static_cast<int64_t>(element_bytes), " elements, ", count,
               " are needed");
}

void* Call::temporary(size_t bytes) {
  const size_t padding = -reinterpret_cast<uintptr_t>(settings_.workspace) % 256;
  if (settings_.workspace_bytes <= padding || settings_.workspace_bytes - padding < bytes) {
    void*& memory = allocated_.emplace_back();
    check(ocblas_malloc_async(handle_, bytes, &memory));
    return memory;
  }
  char* memory = static_cast<char*>(settings_.workspace) + padding;
  settings_.workspace = memory + bytes;
  settings_.workspace_bytes -= padding + bytes;
  check(ocblas_set_thread_settings(&settings_));
  return memory;
}

}  // namespace ocblas::cublas
