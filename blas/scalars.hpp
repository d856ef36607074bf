#pragma once

#include <cstdint>
#include <span>

#include "templates/operations.hpp"

namespace ocblas::blas {

/// A scalar as the caller passed it. It is not converted on the way in: the caller may have made
/// conversions flush subnormals, or trap.
class Scalar {
 public:
  Scalar(float value) : single_(value), is_single_(true) {}
  Scalar(double value) : double_(value) {}
  Scalar(int value) : double_(value) {}

  double value() const { return is_single_ ? single_ : double_; }

 private:
  double double_ = 0;
  float single_ = 0;
  bool is_single_ = false;
};

/// Checks an operation's scalars, and writes them as the kernel's arguments. Throws Refusal.
void encode_scalars(const templates::Operation& operation, templates::DType dtype,
                    std::span<const Scalar> scalars, std::span<uint64_t> arguments);

}  // namespace ocblas::blas
