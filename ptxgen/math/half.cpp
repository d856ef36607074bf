#include "ptxgen/math/half.hpp"

#include "ptxgen/ir/builder.hpp"

namespace ocblas::ptxgen::math {
namespace {

/// Returns the u16 bits of x rounded to `half`.
Value narrow(Type half, Value x) {
  if (half == Type::f16 || x.builder().target().has(kBf16Convert)) {
    return bitcast(Type::u16, convert(half, x));
  }
  // This adds just under half of the last kept place, and one more if that place is odd, so that
  // ties go to even.
  const Value bits = bitcast(Type::u32, x);
  const Value rounded = bits + 0x7FFF + ((bits >> 16) & 1);
  return split(select(x != x, 0x7FFF0000, rounded))[1];
}

}  // namespace

std::array<Value, 2> widen_pair(Type half, Value word) {
  if (half == Type::bf16) {
    return {bitcast(Type::f32, word << 16), bitcast(Type::f32, word & 0xFFFF0000)};
  }
  const auto [low, high] = split(word);
  return {convert(Type::f32, bitcast(half, low)), convert(Type::f32, bitcast(half, high))};
}

Value narrow_pair(Type half, Value low, Value high) {
  if (low.builder().target().has(kPairConvert)) return convert_pair(half, low, high);
  return join(narrow(half, low), narrow(half, high));
}

}  // namespace ocblas::ptxgen::math
