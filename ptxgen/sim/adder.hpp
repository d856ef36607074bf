// Adds products as a tensor core does, bit for bit.
//
// One step takes the accumulator and a block of exact products. It aligns them to the largest
// exponent among them, cuts each to a fixed number of fraction bits, adds them, and cuts the total
// to f32. Both cuts go toward zero. A product's exponent is the sum of those of its factors.

#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "ptxgen/ir/matrix.hpp"

namespace ocblas::ptxgen::sim {

/// Describes the elements of A or B, which have a sign, an exponent and a fraction as in IEEE 754.
struct OperandFormat {
  MmaType type;
  int exponent_bits;
  int fraction_bits;
  /// The tensor core ignores so many bits below the fraction.
  int ignored_bits;
  /// If not, the last binade holds numbers, and only its last element is NaN.
  bool has_infinity = true;
};

/// Describes how one GPU adds the products of one format.
struct Adder {
  /// One step adds so many products to the accumulator.
  size_t block;
  /// Each term keeps so many bits below the largest exponent.
  int aligned_bits;
  /// The total keeps so many bits of fraction.
  int result_bits;
  /// The terms are never aligned to a smaller exponent than this.
  int min_exponent;
};

/// These throw InvalidIr if their tables have no such row.
const OperandFormat& format_of(MmaType type);
const Adder& adder_of(int sm, MmaType type);

/// Holds the rows of A or the columns of B for one instruction. Element k of line i is at
/// k * lines + i in each array.
struct Factor {
  static constexpr size_t kMaxElements = size_t{256} * 32;

  /// Fills in `values` and `powers` from `bits`. The number of lines is a multiple of four.
  void decode(const OperandFormat& format);

  size_t lines = 0;
  size_t depth = 0;
  std::array<uint32_t, kMaxElements> bits;
  std::array<float, kMaxElements> values;
  /// Holds two to the power of each element's exponent, or 0 where the element is zero.
  std::array<float, kMaxElements> powers;
  /// This is true if f32 arithmetic on the elements can neither overflow nor underflow.
  bool is_moderate = false;
};

/// Adds A B to the accumulators, which lie row by row.
void multiply_add(const Adder& adder, const Factor& a, const Factor& b,
                  std::span<float> accumulators);

/// Does the same for 8-bit integers, which need no decoding. The accumulators hold s32 and wrap.
void multiply_add_integers(const Factor& a, MmaType a_type, const Factor& b, MmaType b_type,
                           std::span<float> accumulators);

}  // namespace ocblas::ptxgen::sim
