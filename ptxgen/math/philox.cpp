#include "ptxgen/math/philox.hpp"

#include "ptxgen/ir/builder.hpp"

namespace ocblas::ptxgen::math {

Value philox_counter(Value index) { return bitcast(Type::u64, index) >> 2; }

std::vector<Value> philox_block(Value seed, Value index) {
  constexpr std::array<uint32_t, 2> kMultipliers{0xD2511F53, 0xCD9E8D57};
  constexpr std::array<uint32_t, 2> kKeySteps{0x9E3779B9, 0xBB67AE85};
  const std::array<Value, 2> key = split(bitcast(Type::u64, seed));
  const auto [low, high] = split(philox_counter(index));
  const Value zero = seed.builder().integer(Type::u32, 0);
  std::vector<Value> x{low, high, zero, zero};
  for (uint32_t round = 0; round < 10; ++round) {
    const Value first_key = key[0] + round * kKeySteps[0];
    const Value second_key = key[1] + round * kKeySteps[1];
    const auto [low0, high0] = split(mul_wide(x[0], kMultipliers[0]));
    const auto [low2, high2] = split(mul_wide(x[2], kMultipliers[1]));
    x = {high2 ^ x[1] ^ first_key, low2, high0 ^ x[3] ^ second_key, low0};
  }
  return x;
}

Value philox_word(const std::vector<Value>& block, Value index) {
  const Value place = convert(Type::u32, bitcast(Type::u64, index));
  const Value is_odd = (place & 1) != 0;
  return bitcast(Type::s32, select((place & 2) != 0, select(is_odd, block[3], block[2]),
                                   select(is_odd, block[1], block[0])));
}

}  // namespace ocblas::ptxgen::math
