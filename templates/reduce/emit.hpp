#pragma once

#include <string>

#include "ptxgen/ir/kernel.hpp"
#include "templates/common/vocabulary.hpp"
#include "templates/reduce/spec.hpp"

namespace ocblas::templates::reduce {

/// Emits the kernel of a graph with reductions. parameters.hpp lists its parameters.
ptxgen::Kernel emit(std::string name, const Graph& graph, const Spec& spec);

}  // namespace ocblas::templates::reduce
