#pragma once

#include <string>

#include "ptxgen/kernel.hpp"

namespace ocblas::ptxgen {

/// The kernel as a PTX module. The same kernel gives the same bytes in any locale.
std::string print_ptx(const Kernel& kernel);

}  // namespace ocblas::ptxgen
