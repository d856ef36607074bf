#pragma once

#include <span>

#include "ptxgen/ir/matrix.hpp"
#include "ptxgen/sim/arithmetic.hpp"

namespace ocblas::ptxgen::sim {

/// `operands` are the registers of A, B and C. The hardware's order of addition is not known, so
/// each sum is worked out in f64 and rounded once.
void multiply(const Mma& product, std::span<const Lanes* const> operands,
              std::span<Lanes* const> results);

/// The row of eight 16-bit elements that each lane's address points at.
using Rows = std::array<std::array<uint16_t, 8>, kWarpSize>;

/// What ldmatrix leaves in the register of one of its four matrices.
Lanes distribute(const Rows& rows, size_t matrix, bool is_transposed);

}  // namespace ocblas::ptxgen::sim
