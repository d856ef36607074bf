#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "ocblas/ocblas.h"
#include "support/wide.hpp"

/// The float formats on the host. Nothing here is shared with the library or its simulator.
namespace ocblas::test {

/// One element's bits for each element, whatever the type's width.
using Bits = std::vector<uint64_t>;

struct Format {
  const char* name;
  ocblas_dtype_t dtype;
  int bytes;
  int fraction_bits;

  int exponent_bits() const { return 8 * bytes - 1 - fraction_bits; }
  int bias() const { return (1 << (exponent_bits() - 1)) - 1; }
  uint64_t sign_bit() const { return uint64_t{1} << (8 * bytes - 1); }
  uint64_t infinity() const { return sign_bit() - (uint64_t{1} << fraction_bits); }

  double decode(uint64_t bits) const;
  /// Rounds to nearest, ties to even.
  uint64_t encode(Wide value) const;
  /// The distance in ULP. Infinite for a wrong NaN, infinity or sign of zero.
  double error(uint64_t bits, Wide exact) const;
};

inline constexpr Format kF32{"f32", OCBLAS_F32, 4, 23};
inline constexpr Format kF64{"f64", OCBLAS_F64, 8, 52};
inline constexpr Format kF16{"f16", OCBLAS_F16, 2, 10};
inline constexpr Format kBf16{"bf16", OCBLAS_BF16, 2, 7};
inline constexpr std::array kFormats{kF32, kF64, kF16, kBf16};

/// Zeros, infinities, NaN, the ends of the subnormal and normal ranges, and their neighbours.
Bits special_values(const Format& format);

/// A mix of any bit patterns, values near 1, and values out to where exp overflows.
Bits random_values(const Format& format, size_t count, uint64_t seed);

std::vector<uint8_t> to_bytes(int element_bytes, const Bits& elements);
Bits from_bytes(int element_bytes, std::span<const uint8_t> bytes);

}  // namespace ocblas::test
