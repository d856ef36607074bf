#pragma once

#include <span>

#include "compiler/frontend/ast.hpp"
#include "compiler/inference/typed.hpp"

/// This file has the language's rules for complex values. Their parts are promoted as real values
/// are, but to f32 at least.
namespace ocblas::compiler {

/// These are conj, real, imag and complex, which only the language has. They have no `define`.
std::span<const Operation> complex_functions();

/// Throws ExpressionError unless the node takes those of its operands that are complex.
void check_complex_operands(const AstNode& node, std::span<const Typed> x);

/// Returns the value of an operation, comparison or power that has a complex operand or is one of
/// the functions above, and otherwise nothing. The operands have been checked.
std::optional<Typed> complex_result(const AstNode& node, std::span<const Typed> x);

}  // namespace ocblas::compiler
