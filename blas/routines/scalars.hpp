#pragma once

#include <cstdint>
#include <span>

#include "graph/operations.hpp"
#include "ocblas/ocblas.h"

namespace ocblas::blas {

/// This holds a scalar as the caller passed it. It is not converted on the way in, because the
/// caller may have made conversions flush subnormals, or trap.
class Scalar {
 public:
  Scalar(float value) : single_(value), is_single_(true) {}
  Scalar(double value) : given_{OCBLAS_ARG_REAL, value, 0} {}
  Scalar(int value) : given_{OCBLAS_ARG_INTEGER, 0, value} {}
  Scalar(const ocblas_scalar_t& value) : given_(value) {}

  ocblas_scalar_t get() const {
    return is_single_ ? ocblas_scalar_t{OCBLAS_ARG_REAL, single_, 0} : given_;
  }

 private:
  ocblas_scalar_t given_{};
  float single_ = 0;
  bool is_single_ = false;
};

/// Checks an operation's scalars, and writes them as the kernel's arguments. Throws Refusal.
void encode_scalars(const graph::Operation& operation, graph::DType dtype,
                    std::span<const Scalar> scalars, std::span<uint64_t> arguments);

}  // namespace ocblas::blas
