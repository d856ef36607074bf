#pragma once

#include <span>
#include <string>

#include "ptxgen/ir/kernel.hpp"

namespace ocblas::ptxgen {

/// The kernel as a PTX module. The same kernel gives the same bytes in any locale.
std::string print_ptx(const Kernel& kernel);
/// One module with all of them. They must have one target and different names.
std::string print_ptx(std::span<const Kernel> kernels);

/// The lowest that has all of the kernel, as 10 major + minor.
int ptx_version_of(const Kernel& kernel);

}  // namespace ocblas::ptxgen
