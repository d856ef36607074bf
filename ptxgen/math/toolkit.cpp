#include "ptxgen/math/toolkit.hpp"

#include <iterator>

#include "ptxgen/ir/builder.hpp"

namespace ocblas::ptxgen::math {

Value constant_like(Value model, double number) {
  return model.builder().real(model.type(), number);
}

Value top_word(Value x) {
  return bitcast(Type::s32, x.type() == Type::f32 ? x : split(bitcast(Type::u64, x))[1]);
}

Value with_top_word(Value x, Value word) {
  if (x.type() == Type::f32) return bitcast(Type::f32, word);
  return bitcast(Type::f64, join(split(bitcast(Type::u64, x))[0], bitcast(Type::u32, word)));
}

Value polynomial(Value x, Coefficients c) {
  auto coefficient = std::rbegin(c);
  Value sum = constant_like(x, *coefficient);
  while (++coefficient != std::rend(c)) sum = fma(sum, x, *coefficient);
  return sum;
}

NearestInteger nearest_integer(Value x, double factor) {
  // Beside this number the last place is worth 1, so the sum holds the integer in its low bits.
  const double shifter = by_type(x, 0x1.8p23, 0x1.8p52);
  const Value shifted = fma(x, factor, shifter);
  const Value integer = x.type() == Type::f32
                            ? bitcast(Type::s32, shifted) - 0x4B400000
                            : bitcast(Type::s32, split(bitcast(Type::u64, shifted))[0]);
  return {shifted - shifter, integer};
}

Value power_of_two(Type type, Value exponent) {
  if (type == Type::f32) return bitcast(type, (exponent << 23) + (127 << 23));
  return bitcast(type, join(0, bitcast(Type::u32, (exponent << 20) + (1023 << 20))));
}

Value clamp(Value x, double low, double high) {
  if (x.type() == Type::f32) return min_nan(max_nan(x, low), high);
  return select(x < low, low, select(x > high, high, x));
}

Value size_up_to(Value x, double limit) {
  const Value size = abs(x);
  return x.type() == Type::f32 ? min_nan(size, limit) : select(size > limit, limit, size);
}

Value rough_reciprocal(Value d) {
  return d.type() == Type::f32 ? rcp_approx(d) : reciprocal_of_normal(d);
}

Value reciprocal_to_correct(Value d) {
  const Value estimate = rcp_approx(d);
  return d.type() == Type::f32 ? estimate : fma(estimate, fma(-d, estimate, 1), estimate);
}

Value reciprocal_of_normal(Value d) {
  const Value estimate = rcp_approx(d);
  const Value error = fma(-d, estimate, 1);
  // The f64 estimate has 20 good bits, so it takes a step of third order.
  return fma(estimate, d.type() == Type::f32 ? error : fma(error, error, error), estimate);
}

Value divide_by_normal(Value n, Value d) {
  const Value inverse = reciprocal_to_correct(d);
  const Value estimate = n * inverse;
  // With the signs this way round, a zero keeps its own.
  const Value excess = fma(d, estimate, -n);
  return fma(-excess, inverse, estimate);
}

}  // namespace ocblas::ptxgen::math
