#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "cublas/core/abi.hpp"
#include "cublas/core/record.hpp"

/// This file turns exceptions into cuBLAS's statuses. A program cannot ask for the cause, so it
/// goes to standard error.
namespace ocblas::cublas {

class Refusal : public std::runtime_error {
 public:
  Refusal(Status its_status, const std::string& cause)
      : std::runtime_error(cause), status(its_status) {}

  Status status;
};

inline std::string as_text(std::string_view text) { return std::string(text); }
inline std::string as_text(int64_t number) { return std::to_string(number); }

template <class... Parts>
std::string join(const Parts&... parts) {
  return (as_text(parts) + ...);
}

template <class... Parts>
[[noreturn, gnu::cold]] void refuse_value(const Parts&... parts) {
  throw Refusal(Status::invalid_value, join(parts...));
}

template <class... Parts>
[[noreturn, gnu::cold]] void refuse_feature(const Parts&... parts) {
  throw Refusal(Status::not_supported, join(parts...));
}

[[noreturn]] void pass_on_failure(ocblas_status_t status);

/// Throws what ocblas has refused.
inline void check(ocblas_status_t status) {
  if (status != OCBLAS_STATUS_SUCCESS) pass_on_failure(status);
}

template <class T>
T& required(T* pointer, std::string_view name) {
  if (pointer == nullptr) refuse_value(name, " is null");
  return *pointer;
}

/// Prints and records the current exception, and returns its status.
Status report_failure(const char* function, std::string_view shape) noexcept;

/// Runs the body of an exported function, and records the call with the shape that the body writes.
template <class Body>
Status guarded_with_shape(const char* function, const Body& body) noexcept {
  std::string shape;
  try {
    body(shape);
    record_call(function, shape);
    return Status::success;
  } catch (...) {
    return report_failure(function, shape);
  }
}

/// Runs the body of an exported function that gives the GPU no work.
template <class Body>
Status guarded(const char* function, const Body& body) noexcept {
  return guarded_with_shape(function, [&](std::string& /*shape*/) { body(); });
}

/// This is the whole body of a function that could turn a logger on.
Status keep_logging_off(const char* function, bool is_asked_for) noexcept;

/// This is the whole body of a function that the drop-in lacks.
Status unsupported(const char* function) noexcept;

}  // namespace ocblas::cublas

/// The function ignores its arguments, so it declares none.
#define OCBLAS_UNSUPPORTED(name) \
  OCBLAS_CUBLAS_EXPORT Status name() { return unsupported(#name); }
