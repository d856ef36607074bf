#pragma once

#include "expression.hpp"
#include "subject.hpp"

/// These follow the library for dense, aligned arrays on an H100's 132 multiprocessors. They throw
/// for bad input.
namespace ocblas::dump {

/// Returns what the library would launch, in order.
std::vector<Subject> plan_launches(const Expression& expression, graph::DType dtype,
                                   const ptxgen::Target& target, templates::Math math = {});

/// Returns the form after each of the compiler's stages, under a heading each.
std::string print_stages(const Expression& expression, const ptxgen::Target& target,
                         templates::Math math);

}  // namespace ocblas::dump
