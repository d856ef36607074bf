#pragma once

#include <array>
#include <cstdint>

#include "ptxgen/ir/kernel.hpp"

namespace ocblas::ptxgen::sim {

/// One register across a warp. Each lane's bits are zero-extended.
using Lanes = std::array<uint64_t, kWarpSize>;

using Sources = std::array<const Lanes*, 3>;

/// Works out an instruction whose one result depends on its operands alone, in all lanes. The
/// hardware's approximations are stood in for by rounded exact values, flushed as they are.
void evaluate(const Instruction& instruction, const Sources& sources, Lanes& result);

}  // namespace ocblas::ptxgen::sim
