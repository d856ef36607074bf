#pragma once

#include <array>

#include "blas/routines/operands.hpp"
#include "blas/runtime/shared_expression.hpp"

/// Named calls are made of built-in expressions. Their variables have the names of the C arguments,
/// so that a refusal names those.
namespace ocblas::blas {

/// The result is never destroyed, so that it works in a user's static destructors.
inline SharedExpression& parsed(const char* source, UniformScalars uniform_scalars = {}) {
  return *new SharedExpression(source, nullptr, uniform_scalars);
}

template <class... Operands>
void pursue(Goal goal, const Call& call, SharedExpression& expression,
            const Operands&... operands) {
  expression.run(call, std::array{operands.arg()...}, goal, std::array{operands.structure()...});
}

template <class... Operands>
void run(const Call& call, SharedExpression& expression, const Operands&... operands) {
  pursue(Goal::run, call, expression, operands...);
}

}  // namespace ocblas::blas
