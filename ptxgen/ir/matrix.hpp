// Describes the tensor cores' instructions, mma and wgmma.

#pragma once

#include <array>
#include <string_view>

#include "ptxgen/ir/target.hpp"
#include "ptxgen/ir/type.hpp"

namespace ocblas::ptxgen {

/// Names the type of the elements of A and B.
enum class MmaType : uint8_t { f16, bf16, tf32, f64 };

constexpr std::string_view name_of(MmaType factor) {
  constexpr std::array<std::string_view, 4> kNames{"f16", "bf16", "tf32", "f64"};
  return kNames[static_cast<size_t>(factor)];
}

constexpr int bytes_of(MmaType factor) {
  return factor == MmaType::f64 ? 8 : factor == MmaType::tf32 ? 4 : 2;
}

/// Describes one warp's D = A B + C, where A is m by k and B is k by 8.
struct Mma {
  constexpr Type factor_type() const { return factor == MmaType::f64 ? Type::f64 : Type::u32; }
  constexpr Type accumulator_type() const { return factor == MmaType::f64 ? Type::f64 : Type::f32; }
  /// Returns how many elements one register of a fragment holds.
  constexpr int packed() const { return bytes_of(factor) == 2 ? 2 : 1; }
  // These count the registers in each lane.
  constexpr int a_registers() const { return m * k / packed() / kWarpSize; }
  constexpr int b_registers() const { return 8 * k / packed() / kWarpSize; }
  constexpr int accumulators() const { return m * 8 / kWarpSize; }

  MmaType factor;
  int m;
  int k;
  uint32_t features;
};

/// For each element type, the larger shapes come first.
inline constexpr std::array<Mma, 6> kMmas{{
    {MmaType::f16, 16, 16, kAmpereMma},
    {MmaType::f16, 16, 8, 0},
    {MmaType::bf16, 16, 16, kAmpereMma},
    {MmaType::tf32, 16, 8, kAmpereMma},
    {MmaType::f64, 16, 8, kHopperMma},
    {MmaType::f64, 8, 4, kAmpereMma},
}};

/// Returns the largest shape that the target has for this type, or null if it has none.
constexpr const Mma* best_mma(MmaType factor, const Target& target) {
  for (const Mma& product : kMmas) {
    if (product.factor == factor && (product.features & ~target.features) == 0) return &product;
  }
  return nullptr;
}

/// Describes a warpgroup's D += A B, where A is 64 by 32 bytes. The width follows from D.
struct Wgmma {
  static Wgmma from_bits(int32_t bits) {
    return {static_cast<MmaType>(bits & 3), (bits & 4) != 0, (bits & 8) != 0, (bits & 16) != 0,
            (bits & 32) != 0};
  }
  int32_t bits() const {
    return static_cast<int32_t>(factor) | (is_a_transposed ? 4 : 0) | (is_b_transposed ? 8 : 0) |
           (has_a_in_registers ? 16 : 0) | (starts_from_zero ? 32 : 0);
  }
  /// The operands are A, the descriptor of B, and the accumulators.
  constexpr size_t a_operands() const { return has_a_in_registers ? 4 : 1; }

  MmaType factor;
  /// In a transposed operand, k is not the contiguous index. Only 16-bit types allow that.
  bool is_a_transposed;
  bool is_b_transposed;
  /// Each warp then has its 16 rows as mma's fragments, and not through a descriptor.
  bool has_a_in_registers = false;
  /// The accumulators' old values are then ignored.
  bool starts_from_zero = false;
};

}  // namespace ocblas::ptxgen
