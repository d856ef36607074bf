#pragma once

#include "ptxgen/ir/value.hpp"

/// These functions take every f32 and f64 input: nothing is flushed, and infinities, NaN and signed
/// zeros follow C99 or the function's limit. The bounds are in ULP; docs/accuracy.md has the
/// measured errors. Each source file gives its method, and the Sollya script beside it the
/// constants.
namespace ocblas::ptxgen::math {

enum class Accuracy : uint8_t {
  full,
  /// This serves an f32 result that is rounded to f16 or bf16, at once or after one multiplication.
  /// It is within 0.05 of their ULP, plus a few of f32's subnormal steps.
  half,
};

// These two are correctly rounded. With `half`, that holds after the second rounding if the
// operands were 16-bit.
Value divide(Value a, Value b, Accuracy accuracy);
Value square_root(Value x);
/// Divides s32 or s64 values. It truncates, x / 0 is 0, and the one overflow wraps.
Value divide_integers(Value a, Value b);
/// Does the same for s32 values that fit in a byte.
Value divide_bytes(Value a, Value b);

// These err by under 1 ULP, so that a power which the type can hold is exact.
Value pow(Value x, Value y, Accuracy accuracy);
/// k is an s32 or an s64.
Value powi(Value x, Value k, Accuracy accuracy);

// These are within 1 ULP.
Value exp(Value x, Accuracy accuracy);
Value exp2(Value x, Accuracy accuracy);
Value log(Value x, Accuracy accuracy);

// These are within 2 ULP.
Value rsqrt(Value x);
Value expm1(Value x, Accuracy accuracy);
Value log2(Value x, Accuracy accuracy);
Value log1p(Value x, Accuracy accuracy);
Value sin(Value x, Accuracy accuracy);
Value cos(Value x, Accuracy accuracy);
Value tanh(Value x, Accuracy accuracy);
Value erf(Value x, Accuracy accuracy);

// These are within 4 ULP.
Value tan(Value x, Accuracy accuracy);
Value erfc(Value x, Accuracy accuracy);
Value sigmoid(Value x, Accuracy accuracy);
Value silu(Value x, Accuracy accuracy);
/// This is the tanh form.
Value gelu(Value x, Accuracy accuracy);
Value gelu_erf(Value x, Accuracy accuracy);
Value softplus(Value x, Accuracy accuracy);
Value mish(Value x, Accuracy accuracy);

// These derivatives are within 4 ULP. Where x is within 0.25 of their zero crossing, that is the
// ULP of 1.
Value sigmoid_slope(Value x, Accuracy accuracy);
Value tanh_slope(Value x, Accuracy accuracy);
Value silu_slope(Value x, Accuracy accuracy);
Value gelu_slope(Value x, Accuracy accuracy);
Value gelu_erf_slope(Value x, Accuracy accuracy);

}  // namespace ocblas::ptxgen::math
