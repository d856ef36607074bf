#include "oracle/formats.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace ocblas::test {
namespace {

template <class Real>
uint64_t nearest_float(const Format& format, Real value) {
  if (value != value) return format.sign_bit() - 1;
  const uint64_t sign = is_negative(value) ? format.sign_bit() : 0;
  if (fabs(value) >= ldexp(Real{1}, format.bias() + 1)) return sign | format.infinity();
  // The patterns count up through the steps of each binade in turn.
  const Real step = format.ulp(value);
  const auto binade = static_cast<uint64_t>(ilogb(step) - ilogb(format.ulp(Real{0})));
  return sign |
         ((binade << format.fraction_bits) + static_cast<uint64_t>(rint(fabs(value) / step)));
}

}  // namespace

uint64_t Format::encode(Wide value) const {
  if (is_float()) return nearest_float(*this, value);
  const auto highest = static_cast<Wide>(is_unsigned() ? mask() : sign_bit() - 1);
  const Wide held = std::clamp<Wide>(rint(value), is_unsigned() ? 0 : -highest - 1, highest);
  return static_cast<uint64_t>(static_cast<int64_t>(held)) & mask();
}

uint64_t Format::encode_double(double value) const {
  return dtype == OCBLAS_F64 ? std::bit_cast<uint64_t>(value) : nearest_float(*this, value);
}

std::vector<uint8_t> to_bytes(int element_bytes, const Bits& elements) {
  const auto width = static_cast<size_t>(element_bytes);
  std::vector<uint8_t> bytes(elements.size() * width);
  for (size_t i = 0; i < elements.size(); ++i) std::memcpy(&bytes[i * width], &elements[i], width);
  return bytes;
}

Bits from_bytes(int element_bytes, const std::vector<uint8_t>& bytes) {
  const auto width = static_cast<size_t>(element_bytes);
  Bits elements(bytes.size() / width);
  for (size_t i = 0; i < elements.size(); ++i) std::memcpy(&elements[i], &bytes[i * width], width);
  return elements;
}

}  // namespace ocblas::test
