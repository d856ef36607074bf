#pragma once

#include "compiler/frontend/ast.hpp"

/// These functions resolve the name in a call. They throw ExpressionError.
namespace ocblas::compiler {

/// Returns the call's node, still without operands.
AstNode call_of(std::string_view name, Place place, std::span<const std::string> user_functions);

/// Makes a call of max or min with one operand a reduction, and checks that the call has the
/// arguments that its function takes.
void complete(AstNode& call, std::string_view name);

/// Returns what a message calls a reduction, a product or a view.
std::string_view title_of(const AstNode& node);

}  // namespace ocblas::compiler
