#pragma once

#include <string>

#include "ptxgen/ir/kernel.hpp"
#include "templates/common/vocabulary.hpp"
#include "templates/gemm/spec.hpp"

namespace ocblas::templates::gemm {

/// The graph is the epilogue, and its first arrays stand for the products. plan.hpp gives the
/// kernel's arguments.
ptxgen::Kernel emit(std::string name, const Graph& graph, const Spec& spec);

}  // namespace ocblas::templates::gemm
