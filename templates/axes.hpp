#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "ptxgen/ir/builder.hpp"

namespace ocblas::templates {

constexpr int log2_of(int power_of_two) {
  return std::countr_zero(static_cast<unsigned>(power_of_two));
}

/// For positive numbers.
constexpr int64_t divide_up(int64_t a, int64_t b) { return (a - 1) / b + 1; }

constexpr ptxgen::Type index_type(int bits) {
  return bits == 32 ? ptxgen::Type::u32 : ptxgen::Type::u64;
}

/// Turns a count into an index on each axis, fastest first, without a division: for any n whose top
/// bit is clear, n / size is the upper half of 2n * multiplier, shifted down.
class Axes {
 public:
  /// What a launch passes for each axis but the last, in this order.
  struct Arguments {
    uint64_t size;
    uint64_t multiplier;
    uint64_t shift;
  };
  static Arguments arguments_for(int64_t size, int bits);
  static void append_arguments(std::vector<uint64_t>& all, int64_t size, int bits);

  /// Declares the parameters, whose names start with `prefix`.
  Axes(ptxgen::Builder& builder, size_t rank, int bits, std::string_view prefix = "");

  ptxgen::Value size(size_t axis) const { return axes_[axis].size; }
  std::vector<ptxgen::Value> indices_of(ptxgen::Value count) const;

 private:
  struct Axis {
    ptxgen::Value size;
    ptxgen::Value multiplier;
    ptxgen::Value shift;
  };

  std::vector<Axis> axes_;
};

}  // namespace ocblas::templates
