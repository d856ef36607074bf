#pragma once

#include "templates/operations.hpp"

namespace ocblas::templates::language {

/// What an operator computes on operands of one type: a named operation, or one that only the
/// language has, whose name is its symbol. Null if there is none.
const Operation* operation_of_operator(std::string_view name);

}  // namespace ocblas::templates::language
