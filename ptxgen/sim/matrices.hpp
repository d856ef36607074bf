// Runs the matrix instructions. It knows how their fragments are spread over a warp's lanes, and
// how a wgmma's descriptors lay out its operands in shared memory.

#pragma once

#include "ptxgen/sim/adder.hpp"
#include "ptxgen/sim/registers.hpp"
#include "ptxgen/sim/shared_memory.hpp"

namespace ocblas::ptxgen::sim {

/// Multiplies with the adder of one GPU. All the warps of a launch share its working arrays.
class TensorCore {
 public:
  explicit TensorCore(int sm) : sm_(sm) {}

  void mma(const Instruction& instruction, Registers& registers);
  /// Does one warp's part of a wgmma, which is 16 rows of its warpgroup's 64.
  void wgmma(const Instruction& instruction, uint32_t warp_in_group, Registers& registers,
             const Timeline& timeline, SharedMemory& shared);

 private:
  void accumulate(MmaType type, MmaType b_type, std::span<const Operand> in,
                  std::span<const Operand> out, Registers& registers);

  int sm_;
  Factor a_;
  Factor b_;
  // These mark the rows and columns that have an undefined element.
  std::array<bool, 256> undefined_rows_;
  std::array<bool, 256> undefined_columns_;
  std::array<float, size_t{16} * 256> accumulators_;
};

/// Holds the row of eight 16-bit elements that each lane's address points at.
using Rows = std::array<std::array<uint16_t, 8>, kWarpSize>;

/// Returns what ldmatrix leaves in the register of one of its four matrices.
Lanes distribute(const Rows& rows, size_t matrix, bool is_transposed);

}  // namespace ocblas::ptxgen::sim
