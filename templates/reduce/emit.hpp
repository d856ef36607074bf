#pragma once

#include <string>

#include "ptxgen/ir/kernel.hpp"
#include "templates/common/vocabulary.hpp"
#include "templates/reduce/spec.hpp"

namespace ocblas::templates::reduce {

/// The one emitter of graphs with reductions. plan.hpp gives the kernel's arguments.
ptxgen::Kernel emit(std::string name, const Graph& graph, const Spec& spec);

}  // namespace ocblas::templates::reduce
