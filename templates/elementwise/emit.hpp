#pragma once

#include <string>

#include "ptxgen/ir/kernel.hpp"
#include "templates/common/vocabulary.hpp"
#include "templates/elementwise/spec.hpp"

namespace ocblas::templates::elementwise {

/// Emits the kernel of a named operation or an expression. parameters.hpp lists its parameters.
ptxgen::Kernel emit(std::string name, const Graph& graph, const Spec& spec);

}  // namespace ocblas::templates::elementwise
