#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <span>

#include "graph/dtype.hpp"
#include "graph/primitive.hpp"

/// This file does arithmetic on the host, for constants and for terms of by-value scalars. It needs
/// the default floating-point environment.
namespace ocblas::graph {

/// A number's type is known from elsewhere. It holds a double for the float types, and otherwise an
/// int64. A constant of a complex type is real.
struct Number {
  uint64_t bits;

  static Number from_real(double value) { return {std::bit_cast<uint64_t>(value)}; }
  static Number from_whole(int64_t value) { return {static_cast<uint64_t>(value)}; }
  double real() const { return std::bit_cast<double>(bits); }
  int64_t whole() const { return static_cast<int64_t>(bits); }

  auto operator<=>(const Number&) const = default;
};

/// Converts a number as a kernel's cast does.
Number cast(Number x, DType from, DType to);

/// Returns the bits of a kernel parameter of the type that `dtype` is carried in.
uint64_t carried_bits(Number x, DType dtype);

/// `operand` is the first operand's type. The host does arithmetic only in f64 and i64.
bool can_evaluate(Primitive primitive, DType operand);

Number evaluate(Primitive primitive, DType result, DType operand, std::span<const Number> x);

}  // namespace ocblas::graph
