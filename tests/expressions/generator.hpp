#pragma once

#include "expressions/trial.hpp"

namespace ocblas::test {

/// Random statements of exactly rounded operations, over random types, shapes and layouts. A seed
/// gives the same statements with any compiler.
Trial random_trial(uint64_t seed);

}  // namespace ocblas::test
