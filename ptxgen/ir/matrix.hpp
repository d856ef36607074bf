// Describes the tensor cores' instructions, mma and wgmma.

#pragma once

#include <array>
#include <string_view>

#include "ptxgen/ir/target.hpp"
#include "ptxgen/ir/type.hpp"

namespace ocblas::ptxgen {

/// Names the type of the elements of A and B.
enum class MmaType : uint8_t { f16, bf16, tf32, f64, e4m3, e5m2, s8, u8 };

constexpr std::string_view name_of(MmaType factor) {
  constexpr std::array<std::string_view, 8> kNames{"f16",  "bf16", "tf32", "f64",
                                                   "e4m3", "e5m2", "s8",   "u8"};
  return kNames[static_cast<size_t>(factor)];
}

constexpr int bytes_of(MmaType factor) {
  return factor >= MmaType::e4m3 ? 1 : factor == MmaType::f64 ? 8 : factor == MmaType::tf32 ? 4 : 2;
}

constexpr Type accumulator_type_of(MmaType factor) {
  return factor >= MmaType::s8 ? Type::s32 : factor == MmaType::f64 ? Type::f64 : Type::f32;
}

/// Only two FP8 types or two integer types may differ.
constexpr bool can_multiply(MmaType a, MmaType b) {
  return a == b ||
         (bytes_of(a) + bytes_of(b) == 2 && accumulator_type_of(a) == accumulator_type_of(b));
}

/// Describes one warp's D = A B + C, where A is m by k and B is k by 8.
struct Mma {
  constexpr Type factor_type() const { return factor == MmaType::f64 ? Type::f64 : Type::u32; }
  constexpr Type accumulator_type() const { return accumulator_type_of(factor); }
  /// Returns how many elements one register of a fragment holds.
  constexpr int packed() const { return std::max(4 / bytes_of(factor), 1); }

  // These count the registers in each lane.
  constexpr int a_registers() const { return m * k / packed() / kWarpSize; }
  constexpr int b_registers() const { return 8 * k / packed() / kWarpSize; }
  constexpr int accumulators() const { return m * 8 / kWarpSize; }

  MmaType factor;
  int m;
  int k;
  uint32_t features;
  MmaType b_factor = factor;
};

/// For each element type, the larger shapes come first.
inline constexpr auto kMmas = std::to_array<Mma>({
    {MmaType::f16, 16, 16, kAmpereMma},
    {MmaType::f16, 16, 8, 0},
    {MmaType::bf16, 16, 16, kAmpereMma},
    {MmaType::tf32, 16, 8, kAmpereMma},
    {MmaType::f64, 16, 8, kHopperMma},
    {MmaType::f64, 8, 4, kAmpereMma},
    {MmaType::e4m3, 16, 32, kFp8Mma},
    {MmaType::e4m3, 16, 32, kFp8Mma, MmaType::e5m2},
    {MmaType::e5m2, 16, 32, kFp8Mma},
    {MmaType::e5m2, 16, 32, kFp8Mma, MmaType::e4m3},
    {MmaType::s8, 16, 32, kAmpereMma},
    {MmaType::s8, 16, 32, kAmpereMma, MmaType::u8},
    {MmaType::u8, 16, 32, kAmpereMma},
    {MmaType::u8, 16, 32, kAmpereMma, MmaType::s8},
    {MmaType::s8, 8, 16, 0},
    {MmaType::s8, 8, 16, 0, MmaType::u8},
    {MmaType::u8, 8, 16, 0},
    {MmaType::u8, 8, 16, 0, MmaType::s8},
});

/// Returns the largest shape that the target has for these types, or null if it has none.
constexpr const Mma* best_mma(MmaType a, MmaType b, const Target& target) {
  for (const Mma& product : kMmas) {
    if (product.factor == a && product.b_factor == b && (product.features & ~target.features) == 0)
      return &product;
  }
  return nullptr;
}
constexpr const Mma* best_mma(MmaType factor, const Target& target) {
  return best_mma(factor, factor, target);
}

/// Describes a warpgroup's D += A B, where A is 64 by 32 bytes. The width follows from D.
struct Wgmma {
  static Wgmma from_bits(int32_t bits) {
    return {static_cast<MmaType>(bits & 7),
            (bits & 8) != 0,
            (bits & 16) != 0,
            (bits & 32) != 0,
            (bits & 64) != 0,
            static_cast<MmaType>(bits >> 7)};
  }
  int32_t bits() const {
    return static_cast<int32_t>(factor) | (is_a_transposed ? 8 : 0) | (is_b_transposed ? 16 : 0) |
           (has_a_in_registers ? 32 : 0) | (starts_from_zero ? 64 : 0) |
           static_cast<int32_t>(b_factor) << 7;
  }
  constexpr uint32_t features() const {
    const bool has_mixed_signs = factor != b_factor && accumulator_type_of(factor) == Type::s32;
    return has_mixed_signs ? kWgmma | kMixedSignWgmma : uint32_t{kWgmma};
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
  MmaType b_factor = factor;
};

}  // namespace ocblas::ptxgen
