#pragma once

#include "compiler/views/tensors.hpp"

namespace ocblas::compiler {

/// Chooses the factor that a product is to compute itself, if any, and puts its unfolded form in
/// its place. That is a matrix which is a short elementwise function of tensors.
std::optional<Prologue> take_prologue(std::array<Term, 2>& factors, Tensors& tensors,
                                      SizeTerms& terms);

}  // namespace ocblas::compiler
