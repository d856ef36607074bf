// Decodes wgmma's matrix descriptors, and the swizzle that they share with TMA.

#pragma once

#include <array>
#include <cstdint>

#include "ptxgen/sim/undefined_bytes.hpp"

namespace ocblas::ptxgen::sim {

/// Permutes the vectors within rows of `row_bytes`, by the address bits from bit 7 up.
constexpr uint64_t swizzled(uint64_t address, uint64_t row_bytes) {
  return address ^ (address >> 3 & (row_bytes - kVectorBytes));
}

/// A line is a row of A or a column of B.
class Descriptor {
 public:
  explicit Descriptor(uint64_t bits)
      : start_(field(bits, 0)),
        leading_(field(bits, 16)),
        stride_(field(bits, 32)),
        row_bytes_(std::array<uint64_t, 4>{kVectorBytes, 128, 64, 32}[bits >> 62]) {}

  static bool has_base_offset(uint64_t bits) { return (bits >> 49 & 7) != 0; }

  /// Returns the address of a line's first or second vector, where k is the contiguous index.
  uint64_t along_k(uint64_t line, uint64_t vector) const {
    return at(line % 8 * row_bytes_ + line / 8 * stride_ +
              vector * (is_swizzled() ? kVectorBytes : leading_));
  }

  /// Returns the address of the vector that holds element k of lines 8 * group to 8 * group + 7,
  /// where the operand is transposed. Without a swizzle the two offsets exchange their roles.
  uint64_t across_k(uint64_t group, uint64_t k) const {
    if (!is_swizzled()) return at(group * stride_ + k % 8 * row_bytes_ + k / 8 * leading_);
    const uint64_t along = group * kVectorBytes;
    return at(along % row_bytes_ + along / row_bytes_ * leading_ + k % 8 * row_bytes_ +
              k / 8 * stride_);
  }

 private:
  static uint64_t field(uint64_t bits, int first) { return (bits >> first & 0x3FFF) << 4; }
  bool is_swizzled() const { return row_bytes_ > kVectorBytes; }
  uint64_t at(uint64_t offset) const { return swizzled(start_ + offset, row_bytes_); }

  uint64_t start_;
  uint64_t leading_;
  uint64_t stride_;
  uint64_t row_bytes_;
};

}  // namespace ocblas::ptxgen::sim
