#pragma once

#include <string>

#include "templates/tiny_gemm/spec.hpp"

namespace ocblas::templates::tiny_gemm {

/// The graph is the epilogue, and its first inputs stand for the products.
ptxgen::Kernel emit(std::string name, const Graph& graph, const Spec& spec);

}  // namespace ocblas::templates::tiny_gemm
