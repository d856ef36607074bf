#pragma once

#include "compiler/frontend/ast.hpp"
#include "compiler/inference/typed.hpp"

/// This file has the values of cumsum, topk and argtopk. It throws ExpressionError.
namespace ocblas::compiler {

/// Integers are added in i64, as in `sum`. A complex value's parts are added apart.
Typed running_sums(const Typed& x, const Along& along);

Typed top_elements(const AstNode& node, const Typed& x, const Along& along);

}  // namespace ocblas::compiler
