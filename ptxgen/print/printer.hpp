#pragma once

#include <span>
#include <string>

#include "ptxgen/ir/kernel.hpp"

namespace ocblas::ptxgen {

/// Prints the kernel as a PTX module. The same kernel gives the same bytes in any locale.
std::string print_ptx(const Kernel& kernel);
/// Prints the kernels as one module. They must have one target and different names.
std::string print_ptx(std::span<const Kernel> kernels);

/// Returns the lowest PTX version that has all that the kernel uses, as 10 * major + minor.
int ptx_version_of(const Kernel& kernel);

}  // namespace ocblas::ptxgen
