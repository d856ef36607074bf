#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "ocblas/ocblas.h"

namespace ocblas::blas {

struct Sizes {
  int64_t expected = 0;
  int64_t actual = 0;
};

/// A call that failed its checks. The C boundary puts the function's name before the message.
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

/// Inside a catch block: makes the exception this thread's last error, and gives its status.
ocblas_status_t record_failure(const char* function) noexcept;

/// The C boundary: nothing that `body` throws gets past it.
template <class Body>
ocblas_status_t guarded(const char* function, const Body& body) noexcept {
  try {
    body();
    return OCBLAS_STATUS_SUCCESS;
  } catch (...) {
    return record_failure(function);
  }
}

[[noreturn]] void refuse_null(std::string_view name);

/// What a caller's pointer to a result or a text points at.
template <class T>
T& required(T* pointer, std::string_view name) {
  if (pointer == nullptr) refuse_null(name);
  return *pointer;
}

}  // namespace ocblas::blas
