// This part of ocblas.hpp defines the exceptions that failures throw.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "ocblas/ocblas.h"

namespace ocblas {

class Error : public std::runtime_error {
 public:
  Error(ocblas_status_t status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  ocblas_status_t status() const { return status_; }

 private:
  ocblas_status_t status_;
};

class BufferTooSmall : public Error {
 public:
  BufferTooSmall(const std::string& message, int64_t needed, int64_t held)
      : Error(OCBLAS_STATUS_BUFFER_TOO_SMALL, message), expected(needed), actual(held) {}

  /// Both sizes count elements.
  int64_t expected;
  int64_t actual;
};

/// Throws what a failed call of the C API stands for.
inline void check(ocblas_status_t status) {
  if (status == OCBLAS_STATUS_SUCCESS) return;
  if (status != OCBLAS_STATUS_BUFFER_TOO_SMALL) throw Error(status, ocblas_last_error());
  int64_t expected = 0;
  int64_t actual = 0;
  ocblas_last_error_sizes(&expected, &actual);
  throw BufferTooSmall(ocblas_last_error(), expected, actual);
}

}  // namespace ocblas
