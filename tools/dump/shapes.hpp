#pragma once

#include <span>
#include <string>

#include "templates/language/binding.hpp"

namespace ocblas::dump {

/// Gives each tensor the shape that the --shape flags ask for, or else an input the default and an
/// output that of its value. Throws for bad input.
templates::language::Sizes give_shapes(const templates::language::Program& program,
                                       std::span<const std::string> flags,
                                       std::span<templates::language::Binding> bindings);

}  // namespace ocblas::dump
