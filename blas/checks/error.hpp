#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "ocblas/ocblas.h"

/// This file turns exceptions into the statuses and messages of the C API.
namespace ocblas::blas {

struct Sizes {
  int64_t expected = 0;
  int64_t actual = 0;
};

/// This is thrown when a call fails its checks. `guarded` puts the function's name before the
/// message.
class Refusal : public std::runtime_error {
 public:
  Refusal(ocblas_status_t status, const std::string& message, Sizes sizes = {})
      : std::runtime_error(message), status_(status), sizes_(sizes) {}
  ocblas_status_t status() const { return status_; }
  Sizes sizes() const { return sizes_; }

 private:
  ocblas_status_t status_;
  Sizes sizes_;
};

/// Makes the current exception this thread's last error, and returns its status. It must be called
/// inside a catch block.
ocblas_status_t record_failure(const char* function) noexcept;

/// Runs the body of a C function, and turns whatever it throws into a status.
template <class Body>
ocblas_status_t guarded(const char* function, const Body& body) noexcept {
  try {
    body();
    return OCBLAS_STATUS_SUCCESS;
  } catch (...) {
    return record_failure(function);
  }
}

[[noreturn]] inline void refuse_value(const std::string& message) {
  throw Refusal(OCBLAS_STATUS_INVALID_VALUE, message);
}

[[noreturn]] void refuse_null(std::string_view name);

/// Dereferences a caller's pointer to a result or a text, and refuses a null one.
template <class T>
T& required(T* pointer, std::string_view name) {
  if (pointer == nullptr) refuse_null(name);
  return *pointer;
}

}  // namespace ocblas::blas
