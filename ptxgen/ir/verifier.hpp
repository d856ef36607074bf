// Checks that instructions and kernels are valid for their target.

#pragma once

#include "ptxgen/ir/kernel.hpp"

namespace ocblas::ptxgen {

/// Returns the features that a target must have for the instruction.
uint32_t features_of(const Instruction& instruction);

/// Checks one instruction's types, and that the target has it. Throws InvalidIr.
void verify(const Instruction& instruction, const Target& target);

/// Checks what no single instruction shows: names, limits, nesting, and that each register is
/// written once and read only where it is in scope. Throws InvalidIr.
void verify(const Kernel& kernel);

/// Returns true if every thread waits for the previous grid before it touches global memory or
/// ends. Only then may the kernel be launched before its predecessor has finished.
bool may_launch_early(const Kernel& kernel);

}  // namespace ocblas::ptxgen
