#include "support/formats.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <random>

namespace ocblas::test {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// A pattern without its sign. Infinity counts as the next power of two, as it does in rounding.
Wide size_of(const Format& format, uint64_t bits) {
  const auto field = static_cast<int>(bits >> format.fraction_bits);
  const uint64_t one = uint64_t{1} << format.fraction_bits;
  const uint64_t significand = bits % one + (field == 0 ? 0 : one);
  return std::ldexp(static_cast<long double>(significand),
                    std::max(field, 1) - format.bias() - format.fraction_bits);
}

/// The largest finite pattern that is not above `size`.
uint64_t at_or_below(const Format& format, Wide size) {
  if (size >= size_of(format, format.infinity())) return format.infinity() - 1;
  const int lowest = 1 - format.bias();
  const auto rough = static_cast<long double>(size);
  const int exponent = rough == 0 ? lowest : std::max(std::ilogb(rough), lowest);
  const uint64_t guess = (static_cast<uint64_t>(exponent - lowest) << format.fraction_bits) +
                         static_cast<uint64_t>(std::ldexp(rough, format.fraction_bits - exponent));
  return size_of(format, guess) > size ? guess - 1 : guess;
}

bool is_negative(Wide value) { return std::signbit(static_cast<double>(value)); }

}  // namespace

double Format::decode(uint64_t bits) const {
  const uint64_t size = bits & ~sign_bit();
  if (size > infinity()) return std::nan("");
  const double value = size == infinity() ? kInfinity : static_cast<double>(size_of(*this, size));
  return size == bits ? value : -value;
}

uint64_t Format::encode(Wide value) const {
  if (value != value) return sign_bit() - 1;
  const Wide size = is_negative(value) ? -value : value;
  const uint64_t below = at_or_below(*this, size);
  const Wide middle = (size_of(*this, below) + size_of(*this, below + 1)) / 2;
  const bool up = size > middle || (size == middle && below % 2 == 1);
  return (is_negative(value) ? sign_bit() : 0) + below + (up ? 1 : 0);
}

double Format::error(uint64_t bits, Wide exact) const {
  const double value = decode(bits);
  if (exact != exact || std::isnan(value))
    return exact != exact && std::isnan(value) ? 0 : kInfinity;
  if (std::signbit(value) != is_negative(exact)) return kInfinity;
  const Wide size = is_negative(exact) ? -exact : exact;
  if (size == 0 || size == Wide{kInfinity}) return value == exact ? 0 : kInfinity;

  const Wide capped = std::min(size, size_of(*this, infinity()));
  const uint64_t below = at_or_below(*this, capped);
  const Wide ulp = size_of(*this, below + 1) - size_of(*this, below);
  return std::abs(static_cast<double>((size_of(*this, bits & ~sign_bit()) - capped) / ulp));
}

Bits special_values(const Format& format) {
  const uint64_t smallest_normal = uint64_t{1} << format.fraction_bits;
  const uint64_t one = format.encode(1);
  Bits values;
  for (const uint64_t size :
       {uint64_t{0}, uint64_t{1}, uint64_t{2}, uint64_t{3}, smallest_normal - 1, smallest_normal,
        one - 1, one, one + 1, format.encode(0.5), format.encode(2), format.encode(3),
        format.infinity() - 1, format.infinity(), format.infinity() + 1, format.sign_bit() - 1}) {
    values.insert(values.end(), {size, size | format.sign_bit()});
  }
  return values;
}

Bits random_values(const Format& format, size_t count, uint64_t seed) {
  std::mt19937_64 engine(seed);
  std::uniform_real_distribution<double> unit(-1, 1);
  const std::array<double, 4> ranges{1, 4, 24, 0.85 * format.bias() + 16};
  Bits values(count);
  for (uint64_t& value : values) {
    const uint64_t kind = engine() % (ranges.size() + 1);
    value = kind == ranges.size()
                ? engine() >> (64 - 8 * format.bytes)
                : format.encode(Wide{unit(engine)} * ranges[kind] + Wide{unit(engine)} * 0x1p-50);
  }
  return values;
}

std::vector<uint8_t> to_bytes(int element_bytes, const Bits& elements) {
  const auto width = static_cast<size_t>(element_bytes);
  std::vector<uint8_t> bytes(elements.size() * width);
  for (size_t i = 0; i < elements.size(); ++i) std::memcpy(&bytes[i * width], &elements[i], width);
  return bytes;
}

Bits from_bytes(int element_bytes, std::span<const uint8_t> bytes) {
  const auto width = static_cast<size_t>(element_bytes);
  Bits elements(bytes.size() / width);
  for (size_t i = 0; i < elements.size(); ++i) std::memcpy(&elements[i], &bytes[i * width], width);
  return elements;
}

}  // namespace ocblas::test
