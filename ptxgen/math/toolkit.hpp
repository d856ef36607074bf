#pragma once

#include <initializer_list>

#include "ptxgen/ir/value.hpp"

/// This file has the helpers that the math functions share. All of them take f32 and f64.
namespace ocblas::ptxgen::math {

/// Picks the constant for the type of `x`.
template <class Constant>
Constant by_type(Value x, const Constant& for_f32, const Constant& for_f64) {
  return x.type() == Type::f32 ? for_f32 : for_f64;
}

Value constant_like(Value model, double number);

/// These read and replace the s32 word that holds the sign and the exponent.
Value top_word(Value x);
Value with_top_word(Value x, Value word);

/// Past this, even x e^-x rounds to zero.
inline double exp_tail_limit(Value x) { return by_type(x, 120.0, 780.0); }

using Coefficients = std::initializer_list<double>;

/// Evaluates c[0] + c[1] x + c[2] x^2 + ... by Horner's rule.
Value polynomial(Value x, Coefficients c);

struct NearestInteger {
  /// This has the type of x.
  Value real;
  /// This is an s32.
  Value integer;
};
/// Returns the integer nearest to x * factor, which must be below 2^22 in size. It needs no
/// conversion instruction, since those run at an eighth of the speed of an fma.
NearestInteger nearest_integer(Value x, double factor);

/// Returns 2^exponent, for an s32 exponent in the type's normal range.
Value power_of_two(Type type, Value exponent);

/// Limits x to [low, high], and keeps a NaN.
Value clamp(Value x, double low, double high);
/// Returns min(|x|, limit), and keeps a NaN.
Value size_up_to(Value x, double limit);

/// Returns 1 / d within about 1 ULP. d and its reciprocal must be normal numbers.
Value rough_reciprocal(Value d);

/// Returns 1 / d for such a d to over half the digits, which is enough for a quotient that is then
/// corrected.
Value reciprocal_to_correct(Value d);

/// Returns 1 / d within a little over half an ULP. d and its reciprocal must be normal numbers.
Value reciprocal_of_normal(Value d);

/// Returns n / d within a little over half an ULP, without the branch of a real division. n must be
/// finite, and d as for reciprocal_of_normal. A zero keeps its sign if d is positive.
Value divide_by_normal(Value n, Value d);

}  // namespace ocblas::ptxgen::math
