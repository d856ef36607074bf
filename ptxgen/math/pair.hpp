#pragma once

#include "ptxgen/ir/value.hpp"

/// This file has arithmetic at nearly twice a float type's precision, for the few steps that need
/// it. A low part that nobody reads costs nothing, since unused instructions are dropped.
namespace ocblas::ptxgen::math {

/// A pair stands for high + low, where low is a few of high's last places at most. All values must
/// be finite.
struct Pair {
  Value high;
  Value low;

  Value rounded() const { return high + low; }
};

/// This holds a constant as the sum of a rounded part and what the rounding lost.
struct TwoParts {
  double high;
  double low;
};

Pair pair_like(Value model, TwoParts constant);

Pair exact_sum(Value a, Value b);
/// Takes half the work of exact_sum, but `large` must be zero or have at least the exponent of
/// `small`.
Pair exact_sum_ordered(Input large, Input small);
Pair exact_product(Input a, Input b);

Pair operator-(Pair x);
Pair operator+(Pair a, Pair b);
Pair operator+(Pair a, Value b);
/// The operands must be ordered as for exact_sum_ordered.
Pair add_ordered(Input large, Pair small);
Pair operator*(Pair a, Pair b);
Pair operator*(Pair a, Value b);
Pair scaled(Pair x, Input power_of_two);

/// Returns n / d, rounded about once. d and its reciprocal must be normal numbers.
Value quotient(Pair n, Pair d);

}  // namespace ocblas::ptxgen::math
