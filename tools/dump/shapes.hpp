#pragma once

#include <span>
#include <string>

#include "compiler/inference/binding.hpp"

namespace ocblas::dump {

/// Gives each tensor the shape that the --shape flags ask for, or else an input the default and an
/// output that of its value. Throws for bad input.
graph::Sizes give_shapes(const compiler::Ast& ast, std::span<const std::string> flags,
                         std::span<compiler::Binding> bindings);

}  // namespace ocblas::dump
