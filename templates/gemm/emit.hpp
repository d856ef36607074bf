#pragma once

#include <string>

#include "ptxgen/ir/kernel.hpp"
#include "templates/common/vocabulary.hpp"
#include "templates/gemm/spec.hpp"

namespace ocblas::templates::gemm {

/// Generates a GEMM kernel. The graph is the epilogue, and its first arrays stand for the products.
/// parameters.hpp lists the kernel's parameters.
ptxgen::Kernel emit(std::string name, const Graph& graph, const Spec& spec);

}  // namespace ocblas::templates::gemm
