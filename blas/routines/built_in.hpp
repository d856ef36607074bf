#pragma once

#include <array>

#include "blas/routines/operands.hpp"
#include "blas/runtime/shared_expression.hpp"

/// The expressions that named calls are made of. Their names are those of the C arguments, which
/// is how a refusal names them.
namespace ocblas::blas {

/// Never destroyed, so that it works in a user's static destructors.
inline SharedExpression& parsed(const char* source, UniformScalars uniform_scalars = {}) {
  return *new SharedExpression(source, nullptr, uniform_scalars);
}

template <class... Operands>
void run(const Call& call, SharedExpression& expression, const Operands&... operands) {
  expression.run(call, std::array{operands.arg()...});
}

}  // namespace ocblas::blas
