#pragma once

#include "compiler/inference/typed.hpp"
#include "graph/operations.hpp"

/// This file has the operations that give a bool.
namespace ocblas::compiler {

/// `operation` is one of the six comparisons. An integer is compared exactly with anything.
Typed compare(const Operation& operation, std::span<const Typed> x);

/// Applies `and`, `or` or `not`.
Typed logical(Primitive primitive, std::span<const Typed> x);

}  // namespace ocblas::compiler
