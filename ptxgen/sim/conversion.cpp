#include "ptxgen/sim/conversion.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace ocblas::ptxgen::sim {
namespace {

/// A 16-bit float: a sign, an exponent and `fraction_bits`.
struct HalfFormat {
  int fraction_bits;
  int min_exponent;

  uint64_t infinity() const { return 0x7FFFU >> fraction_bits << fraction_bits; }
};

HalfFormat format_of(Type type) {
  return type == Type::f16 ? HalfFormat{10, -14} : HalfFormat{7, -126};
}

double from_half(uint64_t bits, HalfFormat format) {
  const uint64_t size = bits & 0x7FFF;
  if (size > format.infinity()) return std::numeric_limits<double>::quiet_NaN();
  double value = std::numeric_limits<double>::infinity();
  if (size < format.infinity()) {
    const uint64_t binade = std::max<uint64_t>(size >> format.fraction_bits, 1) - 1;
    value = std::ldexp(static_cast<double>(size - (binade << format.fraction_bits)),
                       static_cast<int>(binade) + format.min_exponent - format.fraction_bits);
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

}  // namespace

uint64_t converted(uint64_t bits, Type from, Type to) {
  if (kHalves.has(from)) {
    return std::bit_cast<uint32_t>(static_cast<float>(from_half(bits, format_of(from))));
  }
  if (kHalves.has(to)) {
    return to_half(std::bit_cast<float>(static_cast<uint32_t>(bits)), format_of(to));
  }
  if (from == Type::s32) bits = static_cast<uint64_t>(int64_t{static_cast<int32_t>(bits)});
  return bits & mask_of(to);
}

}  // namespace ocblas::ptxgen::sim
