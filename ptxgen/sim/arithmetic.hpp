// Evaluates the instructions that only compute, for all the lanes of a warp.

#pragma once

#include <array>
#include <cstdint>

#include "ptxgen/ir/kernel.hpp"

namespace ocblas::ptxgen::sim {

/// Holds one register across a warp. Each lane's bits are zero-extended.
using Lanes = std::array<uint64_t, kWarpSize>;

using Sources = std::array<const Lanes*, 3>;

/// Works out an instruction whose one result depends on its operands alone, in all lanes. The
/// hardware's approximations are replaced by rounded exact values, which are flushed as it does.
void evaluate(const Instruction& instruction, const Sources& sources, Lanes& result);

}  // namespace ocblas::ptxgen::sim
