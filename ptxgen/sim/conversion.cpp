// Rounds and widens numbers as PTX's cvt does.

#include "ptxgen/sim/conversion.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace ocblas::ptxgen::sim {
namespace {

/// Describes a 16-bit float, which has a sign, an exponent and `fraction_bits`.
struct HalfFormat {
  int fraction_bits;
  int min_exponent;

  uint64_t infinity() const { return 0x7FFFU >> fraction_bits << fraction_bits; }
};

HalfFormat format_of(Type type) {
  return type == Type::f16 ? HalfFormat{10, -14} : HalfFormat{7, -126};
}

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(1023 + exponent) << 52);
}

double from_half(uint64_t bits, HalfFormat format) {
  const uint64_t size = bits & 0x7FFF;
  if (size > format.infinity()) return std::numeric_limits<double>::quiet_NaN();
  double value = std::numeric_limits<double>::infinity();
  if (size < format.infinity()) {
    const uint64_t binade = std::max<uint64_t>(size >> format.fraction_bits, 1) - 1;
    value = static_cast<double>(size - (binade << format.fraction_bits)) *
            power_of_two(static_cast<int>(binade) + format.min_exponent - format.fraction_bits);
  }
  return size == bits ? value : -value;
}

uint64_t to_half(double value, HalfFormat format) {
  if (std::isnan(value)) return 0x7FFF;
  const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isinf(value)) return sign | format.infinity();
  const int exponent = std::max(std::ilogb(value), format.min_exponent);
  const double steps = std::nearbyint(std::ldexp(std::abs(value), format.fraction_bits - exponent));
  // The leading bit of `steps`, and any carry out of it, add to the exponent field.
  const uint64_t size =
      (static_cast<uint64_t>(exponent - format.min_exponent) << format.fraction_bits) +
      static_cast<uint64_t>(steps);
  return sign | std::min(size, format.infinity());
}

/// This type holds every value of every type.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

Exact value_of(uint64_t bits, Type type) {
  switch (type) {
    case Type::f16:
    case Type::bf16: return from_half(bits, format_of(type));
    case Type::f32: return std::bit_cast<float>(static_cast<uint32_t>(bits));
    case Type::f64: return std::bit_cast<double>(bits);
    case Type::s32: return static_cast<int32_t>(bits);
    case Type::s64: return static_cast<Exact>(static_cast<int64_t>(bits));
    default: return static_cast<Exact>(bits);
  }
}

}  // namespace

uint64_t converted(uint64_t bits, Type from, Type to) {
  constexpr TypeSet kWhole = kIntegers | kNarrowIntegers;
  if (kWhole.has(from) && kWhole.has(to)) {
    if (from == Type::s32) bits = static_cast<uint64_t>(int64_t{static_cast<int32_t>(bits)});
    return bits & mask_of(to);
  }
  const Exact value = value_of(bits, from);
  if (kHalves.has(to)) return to_half(static_cast<double>(value), format_of(to));
  if (to == Type::f32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  return std::bit_cast<uint64_t>(static_cast<double>(value));
}

// An e4m3 has no infinity, so its last binade holds numbers too.
uint64_t to_fp8(uint64_t bits, MmaType to) {
  const double value = std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (std::isnan(value)) return 0x7F;
  const bool is_e4m3 = to == MmaType::e4m3;
  const double size = std::min(std::abs(value), is_e4m3 ? 448.0 : 57344.0);
  return to_half(size, is_e4m3 ? HalfFormat{3, -6} : HalfFormat{2, -14}) | (bits >> 31 << 7);
}

uint64_t e4m3_to_f16(uint64_t bits) {
  if ((bits & 0x7F) == 0x7F) return 0x7FFF;
  return to_half(from_half(bits & 0x7F, {3, -6}), format_of(Type::f16)) | (bits >> 7 << 15);
}

// What the sum in f64 loses can only decide a tie, so one step toward it is enough.
uint64_t fma_of_halves(uint64_t a, uint64_t b, uint64_t c, Type half) {
  const HalfFormat format = format_of(half);
  const double product = from_half(a, format) * from_half(b, format);
  const double addend = from_half(c, format);
  const double sum = product + addend;
  const double lost =
      std::abs(product) > std::abs(addend) ? addend - (sum - product) : product - (sum - addend);
  const bool is_exact = lost == 0 || !std::isfinite(sum);
  return to_half(is_exact ? sum : std::nextafter(sum, lost * HUGE_VAL), format);
}

uint64_t converted_toward_zero(uint64_t bits, Type from, Type to) {
  const Exact value = value_of(bits, from);
  if (kFloats.has(to)) {
    const uint64_t nearest = converted(bits, from, to);
    return std::abs(value_of(nearest, to)) > std::abs(value) ? nearest - 1 : nearest;
  }
  const uint64_t top_bit = uint64_t{1} << (bits_of(to) - 1);
  if (std::isnan(value)) return from == Type::f32 && to == Type::s32 ? 0 : top_bit;
  const auto limit = static_cast<Exact>(top_bit);
  return static_cast<uint64_t>(static_cast<int64_t>(std::clamp(value, -limit, limit - 1)));
}

}  // namespace ocblas::ptxgen::sim
