// Defines the exception that invalid IR throws.

#pragma once

#include <stdexcept>

namespace ocblas::ptxgen {

/// A generator asked for something that is not valid IR: a bug in ocblas, never in user input.
class InvalidIr : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

}  // namespace ocblas::ptxgen
