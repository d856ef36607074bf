#pragma once

#include "compiler/frontend/place.hpp"
#include "graph/operations.hpp"

namespace ocblas::compiler {

/// What an operator computes on operands of one type: a named operation, or one that only the
/// language has, whose name is its symbol. Null if there is none.
const Operation* operation_of_operator(std::string_view name);

}  // namespace ocblas::compiler
