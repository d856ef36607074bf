// Usual angles subtract their multiple of pi/2 in three parts. Huge ones branch off to Payne and
// Hanek's method: only a short window of the bits of 2/pi affects x 2/pi modulo 4, so the
// significand is multiplied by that window, in integers. The constants come from angle.sollya.

#include "ptxgen/math/angle.hpp"

#include <cmath>
#include <numbers>

#include "ptxgen/ir/builder.hpp"
#include "ptxgen/math/toolkit.hpp"

namespace ocblas::ptxgen::math {
namespace {

using ThreeParts = std::array<double, 3>;
constexpr ThreeParts kHalfPiF32{0x1.921fb6p0, -0x1.777a5cp-25, -0x1.ee59dap-50};
constexpr ThreeParts kHalfPiF64{0x1.921fb54442d18p0, 0x1.1a62633145c07p-54,
                                -0x1.f1976b7ed8fbcp-110};

/// These are the bits of 2/pi after the point.
constexpr std::array<uint64_t, 19> kTwoOverPi{
    0xA2F9836E4E441529, 0xFC2757D1F534DDC0, 0xDB6295993C439041, 0xFE5163ABDEBBC561,
    0xB7246E3A424DD2E0, 0x06492EEA09D1921C, 0xFE1DEB1CB129A73E, 0xE88235F52EBB4484,
    0xE99C7026B45F7E41, 0x3991D639835339F4, 0x9C845F8BBDF9283B, 0x1FF897FFDE05980F,
    0xEF2F118B5A0A6D1F, 0x6D367ECF27CB09B7, 0x4F463F669E5FEA2D, 0x7527BAC7EBE5F17B,
    0x3D0739F78A5292EA, 0x6BFB5FB11F8D5D08, 0x56033046FC7B6BAB};

/// Returns 2/pi in limbs of 32 or 64 bits, after one limb of zeros, as far as the largest float
/// needs.
std::vector<uint32_t> limb_table(Type limb) {
  const bool wide = limb == Type::u64;
  std::vector<uint32_t> words(wide ? 2 : 1);
  for (const uint64_t bits : std::span(kTwoOverPi).first(wide ? kTwoOverPi.size() : 4)) {
    const auto high = static_cast<uint32_t>(bits >> 32);
    const auto low = static_cast<uint32_t>(bits);
    words.insert(words.end(), {wide ? low : high, wide ? high : low});
  }
  return words;
}

/// Returns x 2/pi modulo 4, in two limbs as wide as x, with the point after the second bit.
std::array<Value, 2> quarter_turns(Value x) {
  const Type limb = by_type(x, Type::u32, Type::u64);
  const int width = bits_of(limb);
  const int fraction_bits = by_type(x, 23, 52);
  const int64_t leading_bit = int64_t{1} << fraction_bits;
  const Value bits = bitcast(limb, x);
  const Value significand = (bits & (leading_bit - 1)) | leading_bit;

  // Earlier bits of 2/pi only add multiples of 4.
  const int skipped = by_type(x, 127, 1023) + fraction_bits + 2 - width;
  const Value position = convert(Type::u32, bits >> fraction_bits) - skipped;
  const Value first = position >> by_type(x, 5, 6);
  const Value shift = position & (width - 1);
  const std::vector<uint32_t> table = limb_table(limb);
  std::vector<Value> window;
  Value previous = x.builder().look_up(limb, table, first);
  for (int i = 1; i <= 3; ++i) {
    const Value next = x.builder().look_up(limb, table, first + i);
    window.push_back((previous << shift) | (next >> (width - shift)));
    previous = next;
  }

  const Value from_below = mul_high(significand, window[2]);
  const Value low = significand * window[1] + from_below;
  const Value high = significand * window[0] + mul_high(significand, window[1]);
  return {select(low < from_below, high + 1, high), low};
}

std::vector<Value> reduce_huge(Value x) {
  const Type type = x.type();
  const Type signed_limb = by_type(x, Type::s32, Type::s64);
  const int width = bits_of(type);
  const auto [high, low] = quarter_turns(x);
  const Value quadrant = (high + (int64_t{1} << (width - 3))) >> (width - 2);
  const Value top = bitcast(signed_limb, high - (quadrant << (width - 2)));

  // The terms of top + low 2^-width may cancel, so it is summed from chunks that convert exactly.
  const Value rough = convert(type, top);
  const Value missed = convert(type, top - convert_toward_zero(signed_limb, rough));
  const Value upper = fma(convert(type, low >> (width / 2)), std::ldexp(1, -width / 2), missed);
  const Value lower = convert(type, low & ((int64_t{1} << (width / 2)) - 1));
  const Pair partial = exact_sum_ordered(rough, upper);
  const Pair turns =
      exact_sum_ordered(partial.high, fma(lower, std::ldexp(1, -width), partial.low));

  const ThreeParts half_pi = by_type(x, kHalfPiF32, kHalfPiF64);
  const Pair rest =
      turns * pair_like(x, {std::ldexp(half_pi[0], 2 - width), std::ldexp(half_pi[1], 2 - width)});
  // x * 0 is NaN for an infinite angle.
  return {bitcast(Type::s32, convert(Type::u32, quadrant)), fma(x, 0, rest.high), rest.low};
}

}  // namespace

Angle reduce_angle(Value x, Accuracy accuracy) {
  const ThreeParts half_pi = by_type(x, kHalfPiF32, kHalfPiF64);
  const NearestInteger n = nearest_integer(x, 2 * std::numbers::inv_pi);
  // This difference is exact.
  const Value first = fma(n.real, -half_pi[0], x);
  // `first` is a multiple of the product's last place, which is as good as being the larger.
  const Pair second = accuracy == Accuracy::full
                          ? add_ordered(first, exact_product(n.real, -half_pi[1]))
                          : Pair{fma(n.real, -half_pi[1], first), constant_like(x, -0.0)};
  const Value rest = second.high;
  const Value rest_low = fma(n.real, -half_pi[2], second.low);

  const Value huge = x > by_type(x, 0x1p16, 0x1p30);
  const std::vector<Value> parts = x.builder().replace_if(
      huge, std::array{n.integer, rest, rest_low}, [&] { return reduce_huge(x); });
  return {parts[0], {parts[1], parts[2]}};
}

}  // namespace ocblas::ptxgen::math
