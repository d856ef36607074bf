#pragma once

#include <initializer_list>

#include "ptxgen/value.hpp"

/// The pieces that the math functions share. All of them take f32 and f64.
namespace ocblas::ptxgen::math {

/// A constant as the sum of a rounded part and what the rounding lost.
struct TwoParts {
  double high;
  double low;
};

/// Picks the constant for the type of `x`.
template <class Constant>
const Constant& by_type(Value x, const Constant& for_f32, const Constant& for_f64) {
  return x.type() == Type::f32 ? for_f32 : for_f64;
}

using Coefficients = std::initializer_list<double>;

/// c[0] + c[1] x + c[2] x^2 + ..., by Horner's rule.
Value polynomial(Value x, Coefficients c);

struct NearestInteger {
  Value real;     ///< in the type of x
  Value integer;  ///< as s32
};
/// The integer nearest to x * factor, which must be below 2^22 in size. It needs no conversion
/// instruction: those run at an eighth of the speed of an fma.
NearestInteger nearest_integer(Value x, double factor);

/// 2^exponent, for an s32 exponent in the type's normal range.
Value power_of_two(Type type, Value exponent);

/// x held inside [low, high]. NaN stays.
Value clamp(Value x, double low, double high);

/// 1 / d within a little over half an ULP. d and its reciprocal must be normal numbers.
Value reciprocal_of_normal(Value d);

/// n / d within a little over half an ULP, without the branch of a real division. n must be
/// finite, and d positive and as for reciprocal_of_normal.
Value divide_by_normal(Value n, Value d);

}  // namespace ocblas::ptxgen::math
