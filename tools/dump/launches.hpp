#pragma once

#include <vector>

#include "expression.hpp"
#include "subject.hpp"

namespace ocblas::dump {

/// What the library would launch for an expression with reductions or products over dense, aligned
/// arrays, in order. Throws for bad input.
std::vector<Subject> plan_launches(const Expression& expression, templates::DType dtype,
                                   const ptxgen::Target& target, bool allows_tf32 = false);

}  // namespace ocblas::dump
