#include "ptxgen/math/fp8.hpp"

#include <cmath>

#include "ptxgen/ir/builder.hpp"

namespace ocblas::ptxgen::math {
namespace {

/// Does what `cvt.satfinite` does for one value, and gives a u32.
Value saturated_fp8(MmaType type, Value x) {
  const bool is_e4m3 = type == MmaType::e4m3;
  const int dropped = is_e4m3 ? 20 : 21;
  const int bias = is_e4m3 ? 7 : 15;
  const Value size = min(abs(x), is_e4m3 ? 448.0 : 57344.0);
  const Value bits = bitcast(Type::u32, size);
  const Value rounded = bits + ((1 << (dropped - 1)) - 1) + ((bits >> dropped) & 1);
  const Value normal = (rounded - ((127 - bias) << 23)) >> dropped;
  // The last place of this sum is the least subnormal, so the addition does the rounding.
  const Value subnormal = bitcast(Type::u32, size + std::ldexp(1.0, 1 - bias + dropped)) & 0xFF;
  const Value sign = (bitcast(Type::u32, x) >> 24) & 0x80;
  return select(x != x, 0x7F, select(size < std::ldexp(1.0, 1 - bias), subnormal, normal) | sign);
}

Value saturated_fp8_pair(MmaType type, Value low, Value high) {
  Builder& builder = low.builder();
  if (!builder.target().has(kFp8Convert))
    return convert(Type::u16, saturated_fp8(type, low) | saturated_fp8(type, high) << 8);
  return builder.compute(type == MmaType::e4m3 ? Opcode::pair_to_e4m3 : Opcode::pair_to_e5m2,
                         Type::u16, std::array{high, low});
}

}  // namespace

Value widen_fp8_pair(MmaType type, Value word, size_t pair) {
  Builder& builder = word.builder();
  // An e5m2 is the high byte of an f16.
  const Value spread = permute(word, 0, pair == 0 ? 0x1404 : 0x3424);
  if (type == MmaType::e5m2) return spread;
  if (builder.target().has(kFp8Convert))
    return builder.compute(Opcode::e4m3_pair_to_f16, Type::u32, std::array{split(word)[pair]});
  // Only the sizes of NaN carry into the next bit, which then fills the exponent.
  const Value sizes = (spread >> 1) & 0x3F803F80;
  const Value over_256 = sizes | ((sizes + 0x00800080) & 0x40004000) | (spread & 0x80008000);
  return fma_pair(Type::f16, over_256, 0x5C005C00, 0x80008000);
}

Value narrow_fp8_pair(MmaType type, Value low, Value high) {
  if (type == MmaType::e4m3) return saturated_fp8_pair(type, fma(low, 0, low), fma(high, 0, high));
  // An infinity is the number after the greatest.
  const Value zero = low.builder().integer(Type::u32, 0);
  const Value steps =
      select(abs(low) == HUGE_VAL, 1, zero) | select(abs(high) == HUGE_VAL, 0x100, zero);
  return convert(Type::u16, convert(Type::u32, saturated_fp8_pair(type, low, high)) + steps);
}

}  // namespace ocblas::ptxgen::math
