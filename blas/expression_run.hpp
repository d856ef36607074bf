#pragma once

#include <span>

#include "blas/expression.hpp"
#include "blas/handle.hpp"

namespace ocblas::blas {

enum class Goal : uint8_t { prepare, run };

/// Checks, plans, loads and perhaps launches. A warm call allocates nothing, unless the expression
/// has hundreds of names or scalar terms.
void run_expression(const Call& call, Expression& expression, std::span<const ocblas_arg_t> args,
                    Goal goal);

}  // namespace ocblas::blas
