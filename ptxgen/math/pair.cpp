#include "ptxgen/math/pair.hpp"

#include "ptxgen/math/toolkit.hpp"

namespace ocblas::ptxgen::math {

Pair pair_like(Value model, TwoParts constant) {
  return {constant_like(model, constant.high), constant_like(model, constant.low)};
}

Pair exact_sum(Value a, Value b) {
  const Value sum = a + b;
  const Value from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

Pair exact_sum_ordered(Input large, Input small) {
  const Value sum = large + small;
  return {sum, small - (sum - large)};
}

Pair exact_product(Input a, Input b) {
  const Value product = a * b;
  return {product, fma(a, b, -product)};
}

Pair operator-(Pair x) { return {-x.high, -x.low}; }

Pair operator+(Pair a, Pair b) {
  const Pair sum = exact_sum(a.high, b.high);
  return {sum.high, sum.low + (a.low + b.low)};
}

Pair operator+(Pair a, Value b) {
  const Pair sum = exact_sum(a.high, b);
  return {sum.high, sum.low + a.low};
}

Pair add_ordered(Input large, Pair small) {
  const Pair sum = exact_sum_ordered(large, small.high);
  return {sum.high, sum.low + small.low};
}

Pair operator*(Pair a, Pair b) {
  const Pair product = a * b.high;
  return {product.high, fma(a.high, b.low, product.low)};
}

Pair operator*(Pair a, Value b) {
  const Pair product = exact_product(a.high, b);
  return {product.high, fma(a.low, b, product.low)};
}

Pair scaled(Pair x, Input power_of_two) { return {x.high * power_of_two, x.low * power_of_two}; }

Value quotient(Pair n, Pair d) {
  const Value inverse = reciprocal_to_correct(d.high);
  const Value estimate = n.high * inverse;
  const Value remainder = fma(-d.high, estimate, n.high) + fma(-d.low, estimate, n.low);
  return fma(remainder, inverse, estimate);
}

}  // namespace ocblas::ptxgen::math
