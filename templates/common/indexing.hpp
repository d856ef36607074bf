#pragma once

#include <array>
#include <bit>
#include <span>
#include <vector>

#include "ptxgen/ir/builder.hpp"

/// This file has the arithmetic that turns a thread's number into indices.
namespace ocblas::templates {

using Values = std::vector<ptxgen::Value>;

constexpr int log2_of(int power_of_two) {
  return std::countr_zero(static_cast<unsigned>(power_of_two));
}

/// Both numbers are positive.
constexpr int64_t divide_up(int64_t a, int64_t b) { return (a - 1) / b + 1; }

constexpr ptxgen::Type index_type(int bits) {
  return bits == 32 ? ptxgen::Type::u32 : ptxgen::Type::u64;
}

/// For any n whose top bit is clear, n / size is the upper half of 2n * multiplier, shifted down.
struct DivisorConstants {
  static DivisorConstants of(int64_t size, int bits);

  uint64_t multiplier;
  uint64_t shift;
};

/// This divides by a size that the host knows, without a division instruction.
struct FastDivisor {
  struct Division {
    ptxgen::Value quotient;
    ptxgen::Value remainder;
  };
  Division divide(ptxgen::Value n) const;

  ptxgen::Value size;
  ptxgen::Value multiplier;
  ptxgen::Value shift;
};

/// Divides a u32 by a constant. Their product must be below 2^32.
ptxgen::Value small_quotient(ptxgen::Value n, int divisor);

/// Turns a count into an index on each of `rank` axes, the fastest first. The last axis needs no
/// divisor.
Values indices_of(ptxgen::Value count, std::span<const FastDivisor> sizes, size_t rank);

}  // namespace ocblas::templates
