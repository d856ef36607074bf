#pragma once

#include "ptxgen/ir/kernel.hpp"

namespace ocblas::ptxgen {

/// What a target must have for it.
uint32_t features_of(const Instruction& instruction);

/// Checks one instruction's types, and that the target has it. Throws InvalidIr.
void verify(const Instruction& instruction, const Target& target);

/// Checks what no single instruction shows: names, limits, nesting, and that each register is
/// written once and read only where it is in scope. Throws InvalidIr.
void verify(const Kernel& kernel);

/// Whether every thread waits for the previous grid before it touches global memory or ends.
/// Only then may the kernel be launched before its predecessor has finished.
bool may_launch_early(const Kernel& kernel);

}  // namespace ocblas::ptxgen
