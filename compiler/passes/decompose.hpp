#pragma once

#include "compiler/inference/typing.hpp"

namespace ocblas::compiler {

/// Turns softmax, log_softmax and the norms into reductions and arithmetic.
void decompose(TypedGraph& typed);

}  // namespace ocblas::compiler
