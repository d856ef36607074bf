#pragma once

#include "ptxgen/math/half.hpp"
#include "templates/common/indexing.hpp"

/// An f32 reaches the tensor cores as three bf16 parts. docs/accuracy.md has the error.
namespace ocblas::templates {

inline constexpr size_t kParts = 3;
/// This scale makes the least bit of a subnormal f32 a normal bf16.
inline constexpr double kPartScale = 0x1p23;
/// These are the parts of A and of B in each product, from the smallest product to the largest.
inline constexpr std::array<std::pair<size_t, size_t>, 6> kPartProducts{
    {{2, 0}, {0, 2}, {1, 1}, {1, 0}, {0, 1}, {0, 0}}};

/// Each part has a list of registers, which hold pairs of bf16.
using Bf16Parts = std::array<Values, kParts>;

/// Appends the parts of two numbers. They add up exactly to the scaled number, if that is finite.
inline void split_pair(std::array<ptxgen::Value, 2> pair, Bf16Parts& parts) {
  for (ptxgen::Value& x : pair) x = x * kPartScale;
  for (Values& part : parts) {
    part.push_back(convert_pair(ptxgen::Type::bf16, pair[0], pair[1]));
    const auto taken = ptxgen::math::widen_pair(ptxgen::Type::bf16, part.back());
    pair = {pair[0] - taken[0], pair[1] - taken[1]};
  }
}

}  // namespace ocblas::templates
