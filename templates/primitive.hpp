#pragma once

#include <cstdint>

namespace ocblas::templates {

/// What a node of a graph computes. A math function stays one node until a back end lowers it.
/// `select` takes its condition last; `reinterpret` reads a value's stored bits as another type of
/// the same size; `call` is a user's CUDA function. In `min` and `max` NaN wins. `mean_high` and
/// `mean_low` add up to the mean that `var` is taken about, with more digits than one float holds.
/// `product` is the language's `@`, and is in no kernel's graph.
// clang-format off
enum class Primitive : uint8_t {
  array, scalar, constant,
  cast, reinterpret, call, select, less, less_equal, equal, not_equal,
  logical_and, logical_or, logical_not,
  add, sub, mul, div, fma, neg, abs, min, max, fmin, fmax, floor, ceil, round, trunc,
  sqrt, rsqrt, exp, exp2, expm1, log, log2, log1p, sin, cos, tan, tanh, erf, erfc, pow, powi,
  sigmoid, silu, gelu, gelu_erf, softplus, mish,
  sigmoid_slope, tanh_slope, silu_slope, gelu_slope, gelu_erf_slope,
  product,
  sum, mean, var, mean_high, mean_low, largest, smallest, argmax, argmin,
};
// clang-format on

constexpr bool is_reduction(Primitive primitive) { return primitive >= Primitive::sum; }

}  // namespace ocblas::templates
