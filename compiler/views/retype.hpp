#pragma once

#include "compiler/frontend/ast.hpp"
#include "compiler/inference/typed.hpp"
#include "compiler/views/tensors.hpp"

/// This file has `x.view(dtype)`, which reads a tensor's bytes as another type. It throws
/// ExpressionError.
namespace ocblas::compiler {

/// Returns the array node, if the value is just what a tensor or a view of one holds.
std::optional<Term> array_under(const Typed& x);

/// Reports that the operand of a view is computed.
[[noreturn]] void refuse_retype(const AstNode& node);

/// `shape` is the result's.
Typed retyped(const AstNode& node, const Typed& x, const Shape& shape, Tensors& tensors,
              SizeTerms& terms);

}  // namespace ocblas::compiler
