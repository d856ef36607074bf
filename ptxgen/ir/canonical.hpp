// Puts a kernel's instructions into an order that does not depend on the host's compiler.

#pragma once

#include "ptxgen/ir/kernel.hpp"

namespace ocblas::ptxgen {

/// Drops unused pure instructions, puts the rest in the order in which they are needed, and
/// renumbers the registers. C++ leaves the order of `f(a * b, c * d)` to the compiler; after this
/// pass the kernel does not show which it chose. No instruction moves across an impure one.
void canonicalize(Kernel& kernel);

}  // namespace ocblas::ptxgen
