#pragma once

#include <cstdint>

namespace ocblas::templates {

/// What a node of a graph computes. A math function stays one node until a back end lowers it.
/// `select` takes its condition last; `reinterpret` reads a value's stored bits as another type of
/// the same size; `call` is a user's CUDA function. In `min` and `max` NaN wins. A shift by a count
/// outside the type's width shifts every bit out, and `fmod` is C's. `product` is the language's
/// `@`, and `drop_axes` takes away axes of size 1. Neither is in any kernel's graph.
///
/// Reductions that square are of the row times a power of two, which keeps them in range:
/// `mean_square` has `square_scale`, and `var`, `mean_high` and `mean_low` have `moment_scale`. The
/// last two add up to the mean, with more digits than one float holds. `sum_less_one` is of terms
/// from 0 to 1, and keeps the digits of the others beside a 1.
// clang-format off
enum class Primitive : uint8_t {
  array, scalar, constant,
  cast, reinterpret, call, select, less, less_equal, equal, not_equal,
  logical_and, logical_or, logical_not,
  add, sub, mul, div, fma, shift_left, neg, abs, min, max, fmin, fmax,
  shift_right, bit_and, bit_or, bit_xor, fmod, floor, ceil, round, trunc,
  sqrt, rsqrt, exp, exp2, expm1, log, log2, log1p, sin, cos, tan, tanh, erf, erfc, pow, powi,
  sigmoid, silu, gelu, gelu_erf, softplus, mish,
  sigmoid_slope, tanh_slope, silu_slope, gelu_slope, gelu_erf_slope,
  product, drop_axes,
  sum, mean, sum_less_one, mean_square, square_scale, var, mean_high, mean_low, moment_scale,
  largest, smallest, argmax, argmin,
};
// clang-format on

constexpr bool is_reduction(Primitive primitive) { return primitive >= Primitive::sum; }

}  // namespace ocblas::templates
