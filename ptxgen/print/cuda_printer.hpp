#pragma once

#include <string>

#include "ptxgen/ir/kernel.hpp"

namespace ocblas::ptxgen {

/// Prints the kernel as CUDA C++ for NVRTC, so that the functions it calls can be inlined. Every
/// other instruction is the same PTX as print_ptx gives, and so rounds the same.
std::string print_cuda(const Kernel& kernel);

/// Returns the C++ type of a parameter, or of a call's argument or result.
std::string_view cuda_name_of(Type type);

/// Returns a user's text, ready for more to follow. Errors in it keep its own line numbers.
std::string as_prefix(std::string_view cuda_source);

}  // namespace ocblas::ptxgen
