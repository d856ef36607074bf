#pragma once

#include <string>

#include "ptxgen/ir/kernel.hpp"
#include "templates/common/vocabulary.hpp"
#include "templates/elementwise/spec.hpp"

namespace ocblas::templates::elementwise {

/// The one emitter of named operations and expressions. plan.hpp gives the kernel's arguments.
ptxgen::Kernel emit(std::string name, const Graph& graph, const Spec& spec);

}  // namespace ocblas::templates::elementwise
