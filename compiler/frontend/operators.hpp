#pragma once

#include "compiler/frontend/place.hpp"
#include "graph/operations.hpp"

namespace ocblas::compiler {

/// Returns what an operator computes on operands of one type, or null. That is a named operation,
/// or one that only the language has, whose name is its symbol.
const Operation* operation_of_operator(std::string_view name);

}  // namespace ocblas::compiler
