#include "ptxgen/sim/matrices.hpp"

#include <bit>
#include <cmath>

#include "ptxgen/sim/conversion.hpp"

namespace ocblas::ptxgen::sim {
namespace {

constexpr size_t kMaxSide = 16;

/// By row of A or column of B, and then by k.
using Matrix = std::array<std::array<double, kMaxSide>, kMaxSide>;

double element(MmaType factor, uint64_t bits, size_t half) {
  if (factor == MmaType::f64) return std::bit_cast<double>(bits);
  if (factor == MmaType::tf32)
    return std::bit_cast<float>(static_cast<uint32_t>(bits & ~uint64_t{0x1FFF}));
  const Type type = factor == MmaType::f16 ? Type::f16 : Type::bf16;
  return std::bit_cast<double>(converted(bits >> (16 * half) & 0xFFFF, type, Type::f64));
}

/// Four lanes share a line. The registers go through the groups of eight lines, and then along k.
Matrix gather(const Mma& product, std::span<const Lanes* const> registers, size_t groups) {
  const auto packed = static_cast<size_t>(product.packed());
  Matrix matrix{};
  for (size_t i = 0; i < registers.size(); ++i) {
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      for (size_t half = 0; half < packed; ++half) {
        matrix[i % groups * 8 + lane / 4][(i / groups * 4 + lane % 4) * packed + half] =
            element(product.factor, (*registers[i])[lane], half);
      }
    }
  }
  return matrix;
}

}  // namespace

void multiply(const Mma& product, std::span<const Lanes* const> operands,
              std::span<Lanes* const> results) {
  const auto a_count = static_cast<size_t>(product.a_registers());
  const Matrix a = gather(product, operands.first(a_count), static_cast<size_t>(product.m / 8));
  const Matrix b =
      gather(product, operands.subspan(a_count, static_cast<size_t>(product.b_registers())), 1);
  const std::span<const Lanes* const> old = operands.last(results.size());
  const bool is_wide = product.factor == MmaType::f64;
  for (size_t i = 0; i < results.size(); ++i) {
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      const uint64_t bits = (*old[i])[lane];
      double sum =
          is_wide ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<uint32_t>(bits));
      const auto& row = a[i / 2 * 8 + lane / 4];
      const auto& column = b[lane % 4 * 2 + i % 2];
      for (size_t k = 0; k < static_cast<size_t>(product.k); ++k)
        sum = is_wide ? std::fma(row[k], column[k], sum) : sum + row[k] * column[k];
      (*results[i])[lane] =
          is_wide ? std::bit_cast<uint64_t>(sum) : std::bit_cast<uint32_t>(static_cast<float>(sum));
    }
  }
}

Lanes distribute(const Rows& rows, size_t matrix, bool is_transposed) {
  const auto at = [&](size_t row, size_t column) -> uint64_t {
    return is_transposed ? rows[8 * matrix + column][row] : rows[8 * matrix + row][column];
  };
  Lanes lanes;
  for (size_t lane = 0; lane < kWarpSize; ++lane)
    lanes[lane] = at(lane / 4, lane % 4 * 2) | at(lane / 4, lane % 4 * 2 + 1) << 16;
  return lanes;
}

}  // namespace ocblas::ptxgen::sim
