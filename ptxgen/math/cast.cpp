#include "ptxgen/math/cast.hpp"

namespace ocblas::ptxgen::math {

Value to_f32_rounded_to_odd(Value x) {
  const Value cut = convert_toward_zero(Type::f32, x);
  const Value back =
      kFloats.has(x.type()) ? convert(x.type(), cut) : convert_toward_zero(x.type(), cut);
  const Value bits = bitcast(Type::u32, cut);
  return bitcast(Type::f32, select(back == x, bits, bits | 1));
}

Value to_integer(Type type, Value x) {
  const Value cut = convert_toward_zero(type, x);
  // Only this pair of types gives 0 for NaN by itself.
  return x.type() == Type::f32 && type == Type::s32 ? cut : select(x == x, cut, 0);
}

}  // namespace ocblas::ptxgen::math
