#pragma once

#include "ptxgen/ir/value.hpp"

namespace ocblas::ptxgen::math {

/// Returns the larger magnitude of a complex value's parts, or a real value's magnitude.
Value largest_part(Value x);
Value squared_modulus(Value x);

/// Returns a power of two that brings a magnitude near enough to 1 for its square and its
/// reciprocal to be normal. It is 1 for one that is so already.
Value moderating_scale(Value magnitude);

/// A divisor is prepared once, so that each division by it is a few multiplications. It may be real
/// or complex, and of any magnitude. A real quotient that the type can hold is exact.
class Divisor {
 public:
  explicit Divisor(Value divisor);

  Value divide(Value x) const;

 private:
  Value scale_;
  Value scaled_;
  Value reciprocal_;
};

}  // namespace ocblas::ptxgen::math
