#pragma once

#include "ptxgen/value.hpp"

/// Functions of f32 and f64 values, for every input: nothing is flushed, and infinities, NaN and
/// signed zeros follow C99 or the function's limit. Each states its bound in ULP.
namespace ocblas::ptxgen::math {

enum class Accuracy : uint8_t {
  full,
  /// For an f32 result that is rounded to f16 or bf16 next: within 0.05 of their ULP.
  half,
};

/// Correctly rounded; for `half`, once it is rounded again, if both operands were 16-bit.
Value divide(Value a, Value b, Accuracy accuracy);

Value exp(Value x, Accuracy accuracy);      ///< 1
Value tanh(Value x, Accuracy accuracy);     ///< 2
Value sigmoid(Value x, Accuracy accuracy);  ///< 4
Value silu(Value x, Accuracy accuracy);     ///< 4
Value gelu(Value x, Accuracy accuracy);     ///< 4; the tanh form

}  // namespace ocblas::ptxgen::math
