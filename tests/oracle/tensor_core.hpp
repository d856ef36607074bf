// Works out a tensor core's dot product in integers. It shares nothing with the simulator.

#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "oracle/formats.hpp"

namespace ocblas::test {

/// Has the value significand * 2^(exponent - point).
struct Term {
  Term(const Format& format, uint64_t bits) : point(format.fraction_bits) {
    const auto field = static_cast<int>((bits & ~format.sign_bit()) >> point);
    const auto size = static_cast<int64_t>(bits % (1U << point) + (field == 0 ? 0 : 1U << point));
    significand = (bits & format.sign_bit()) != 0 ? -size : size;
    exponent = std::max(field, 1) - format.bias();
  }

  Term times(Term other) const {
    other.significand *= significand;
    other.exponent += exponent;
    other.point += point;
    return other;
  }

  /// Returns how many whole units of 2^place it holds.
  int64_t in_units(int place) const {
    const int shift = exponent - point - place;
    if (significand == 0 || shift < -62) return 0;
    return shift >= 0 ? significand * (int64_t{1} << shift) : significand / (int64_t{1} << -shift);
  }

  int64_t significand;
  int exponent;
  int point;
};

/// Returns the bits of c + a . b after one step of an adder that keeps `kept_bits` of each term.
inline uint64_t fused_dot(const Format& format, std::span<const uint64_t> a, const Format& b_format,
                          std::span<const uint64_t> b, uint64_t c, int kept_bits) {
  const uint64_t read_bits = format.bytes == 4 ? 0xFFFFE000 : 0xFFFF;
  std::vector terms{Term(kF32, c)};
  double plain = kF32.decode(c);
  for (size_t k = 0; k < a.size(); ++k) {
    terms.push_back(Term(format, a[k] & read_bits).times(Term(b_format, b[k] & read_bits)));
    plain += format.decode(a[k] & read_bits) * b_format.decode(b[k] & read_bits);
  }
  if (std::isnan(plain)) return 0x7FFFFFFF;
  if (std::isinf(plain)) return kF32.encode_double(plain);

  int place = -158 + (kept_bits == 24 ? 2 : 0);
  const int sum_bits = std::min(kept_bits + 1, 24);
  for (const Term& term : terms) {
    if (term.significand != 0) place = std::max(place, term.exponent - kept_bits);
  }
  int64_t total = 0;
  for (const Term& term : terms) total += term.in_units(place);
  auto size = static_cast<uint64_t>(std::abs(total));
  for (; size >> sum_bits != 0 || place < -125 - sum_bits; ++place) size >>= 1;
  return kF32.encode_double(std::ldexp(static_cast<double>(size), place)) |
         (total < 0 && size != 0 ? kF32.sign_bit() : 0);
}

}  // namespace ocblas::test
