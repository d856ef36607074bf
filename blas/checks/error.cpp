#include "blas/checks/error.hpp"

#include <array>
#include <cstdio>
#include <new>

#include "driver/error.hpp"
#include "driver/log.hpp"
#include "graph/error.hpp"

namespace ocblas::blas {
namespace {

/// It has no destructor, so it still works in a user's static and thread-local destructors.
struct LastError {
  ocblas_status_t status = OCBLAS_STATUS_SUCCESS;
  Sizes sizes;
  std::array<char, 2560> message{};
};
thread_local LastError last_error;

ocblas_status_t status_of(driver::Failure failure) {
  switch (failure) {
    case driver::Failure::invalid_value: return OCBLAS_STATUS_INVALID_VALUE;
    case driver::Failure::invalid_pointer: return OCBLAS_STATUS_INVALID_POINTER;
    case driver::Failure::no_device: return OCBLAS_STATUS_NO_DEVICE;
    case driver::Failure::not_supported: return OCBLAS_STATUS_NOT_SUPPORTED;
    case driver::Failure::out_of_memory: return OCBLAS_STATUS_ALLOC_FAILED;
    case driver::Failure::compile: return OCBLAS_STATUS_COMPILE_FAILED;
    case driver::Failure::execution: return OCBLAS_STATUS_EXECUTION_FAILED;
  }
  return OCBLAS_STATUS_INTERNAL_ERROR;
}

using graph::ExpressionError;

ocblas_status_t status_of(ExpressionError::Kind kind) {
  if (kind == ExpressionError::Kind::too_large) return OCBLAS_STATUS_LIMIT_EXCEEDED;
  if (kind == ExpressionError::Kind::overlap) return OCBLAS_STATUS_OVERLAP;
  return kind == ExpressionError::Kind::invalid ? OCBLAS_STATUS_INVALID_VALUE
                                                : OCBLAS_STATUS_NOT_SUPPORTED;
}

}  // namespace

ocblas_status_t record_failure(const char* function) noexcept {
  const auto record = [&](ocblas_status_t status, const char* cause, Sizes sizes = {}) {
    last_error.status = status;
    last_error.sizes = sizes;
    std::snprintf(last_error.message.data(), last_error.message.size(), "%s: %s", function, cause);
    driver::log(driver::LogLevel::error, last_error.message.data());
    return status;
  };
  try {
    throw;
  } catch (const Refusal& refusal) {
    return record(refusal.status(), refusal.what(), refusal.sizes());
  } catch (const driver::DeviceError& error) {
    return record(status_of(error.failure()), error.what());
  } catch (const ExpressionError& error) {
    return record(status_of(error.kind()), error.what());
  } catch (const std::bad_alloc&) {
    return record(OCBLAS_STATUS_ALLOC_FAILED, "the host is out of memory");
  } catch (const std::exception& error) {
    return record(OCBLAS_STATUS_INTERNAL_ERROR, error.what());
  } catch (...) {
    return record(OCBLAS_STATUS_INTERNAL_ERROR, "an unknown exception was thrown");
  }
}

void refuse_null(std::string_view name) {
  throw Refusal(OCBLAS_STATUS_INVALID_VALUE, std::string(name) + " is null");
}

}  // namespace ocblas::blas

using ocblas::blas::last_error;

int ocblas_version() {
  return 10000 * OCBLAS_VERSION_MAJOR + 100 * OCBLAS_VERSION_MINOR + OCBLAS_VERSION_PATCH;
}

const char* ocblas_status_name(ocblas_status_t status) {
  constexpr std::array kNames{"OCBLAS_STATUS_SUCCESS",          "OCBLAS_STATUS_INVALID_VALUE",
                              "OCBLAS_STATUS_BUFFER_TOO_SMALL", "OCBLAS_STATUS_INVALID_POINTER",
                              "OCBLAS_STATUS_OVERLAP",          "OCBLAS_STATUS_NO_DEVICE",
                              "OCBLAS_STATUS_NOT_SUPPORTED",    "OCBLAS_STATUS_LIMIT_EXCEEDED",
                              "OCBLAS_STATUS_ALLOC_FAILED",     "OCBLAS_STATUS_COMPILE_FAILED",
                              "OCBLAS_STATUS_EXECUTION_FAILED", "OCBLAS_STATUS_INTERNAL_ERROR"};
  const auto position = static_cast<size_t>(status);
  return position < kNames.size() ? kNames[position] : "unknown ocblas status";
}

const char* ocblas_last_error() { return last_error.message.data(); }

// Asking about the last error never replaces it.
ocblas_status_t ocblas_last_error_sizes(int64_t* expected, int64_t* actual) {
  if (expected == nullptr || actual == nullptr ||
      last_error.status != OCBLAS_STATUS_BUFFER_TOO_SMALL) {
    return OCBLAS_STATUS_INVALID_VALUE;
  }
  *expected = last_error.sizes.expected;
  *actual = last_error.sizes.actual;
  return OCBLAS_STATUS_SUCCESS;
}
