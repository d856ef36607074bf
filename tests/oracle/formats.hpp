#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "ocblas/ocblas.h"
#include "oracle/wide.hpp"

/// These are the element types on the host. Nothing here is shared with the library or its
/// simulator.
namespace ocblas::test {

inline constexpr long double kInf = HUGE_VALL;

/// This holds the bits of one element in each entry, whatever the type's width.
using Bits = std::vector<uint64_t>;

struct Format {
  const char* name;
  ocblas_dtype_t dtype;
  int bytes;
  int fraction_bits = 0;

  OCBLAS_ANYWHERE bool is_float() const { return fraction_bits > 0; }
  OCBLAS_ANYWHERE bool is_unsigned() const { return dtype == OCBLAS_U8 || dtype == OCBLAS_BOOL; }
  OCBLAS_ANYWHERE uint64_t sign_bit() const { return uint64_t{1} << (8 * bytes - 1); }
  OCBLAS_ANYWHERE uint64_t mask() const { return 2 * sign_bit() - 1; }

  // These apply only to a float type.
  OCBLAS_ANYWHERE int bias() const { return (1 << (8 * bytes - 2 - fraction_bits)) - 1; }
  OCBLAS_ANYWHERE uint64_t infinity() const { return sign_bit() - (uint64_t{1} << fraction_bits); }

  OCBLAS_ANYWHERE double decode(uint64_t bits) const {
    const uint64_t size = bits & ~sign_bit();
    // An e4m3 has no infinity, so its last binade holds numbers but for one NaN.
    const bool is_finite = dtype == OCBLAS_E4M3;
    if (is_finite ? size == sign_bit() - 1 : size > infinity()) return NAN;
    const auto field = static_cast<int>(size >> fraction_bits);
    const uint64_t one = uint64_t{1} << fraction_bits;
    const auto significand = static_cast<double>((size & (one - 1)) + (field == 0 ? 0 : one));
    const double value =
        size == infinity() && !is_finite
            ? kInfinity
            : ldexp(significand, (field == 0 ? 1 : field) - bias() - fraction_bits);
    return size == bits ? value : -value;
  }

  /// Returns the spacing of this type's numbers around x.
  template <class Real>
  OCBLAS_ANYWHERE Real ulp(Real x) const {
    const int exponent = x == 0 ? 1 - bias() : ilogb(x);
    const int held = exponent < 1 - bias() ? 1 - bias() : exponent > bias() ? bias() : exponent;
    return ldexp(Real{1}, held - fraction_bits);
  }

  /// Rounds to nearest, ties to even. An integer type saturates.
  uint64_t encode(Wide value) const;
  /// Does the same for a float type, many times as fast.
  uint64_t encode_double(double value) const;

  /// Decodes an integer type or bool.
  OCBLAS_ANYWHERE int64_t decode_integer(uint64_t bits) const {
    if (dtype == OCBLAS_BOOL) return bits != 0 ? 1 : 0;
    return static_cast<int64_t>(is_unsigned() ? bits : (bits ^ sign_bit()) - sign_bit());
  }
};

inline constexpr Format kF32{"f32", OCBLAS_F32, 4, 23};
inline constexpr Format kF64{"f64", OCBLAS_F64, 8, 52};
inline constexpr Format kF16{"f16", OCBLAS_F16, 2, 10};
inline constexpr Format kBf16{"bf16", OCBLAS_BF16, 2, 7};
inline constexpr Format kI32{"i32", OCBLAS_I32, 4};
inline constexpr Format kI64{"i64", OCBLAS_I64, 8};
inline constexpr Format kI8{"i8", OCBLAS_I8, 1};
inline constexpr Format kU8{"u8", OCBLAS_U8, 1};
inline constexpr Format kBool{"bool", OCBLAS_BOOL, 1};
/// These two encode only what is below their last binade.
inline constexpr Format kE4m3{"e4m3", OCBLAS_E4M3, 1, 3};
inline constexpr Format kE5m2{"e5m2", OCBLAS_E5M2, 1, 2};

/// These are in the order of ocblas_dtype_t.
inline constexpr std::array kAllFormats{kF32, kF64, kF16, kBf16, kI32, kI64, kI8, kU8, kBool};
inline constexpr std::array kFloatFormats{kF32, kF64, kF16, kBf16};

std::vector<uint8_t> to_bytes(int element_bytes, const Bits& elements);
Bits from_bytes(int element_bytes, const std::vector<uint8_t>& bytes);

}  // namespace ocblas::test
