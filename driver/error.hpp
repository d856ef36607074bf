#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

/// This file defines the exception that devices throw.
namespace ocblas::driver {

enum class Failure : uint8_t {
  invalid_value,
  invalid_pointer,
  no_device,
  not_supported,
  out_of_memory,
  compile,
  execution,
};

class DeviceError : public std::runtime_error {
 public:
  DeviceError(Failure failure, const std::string& message)
      : std::runtime_error(message), failure_(failure) {}
  Failure failure() const { return failure_; }

 private:
  Failure failure_;
};

}  // namespace ocblas::driver
