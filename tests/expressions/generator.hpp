#pragma once

#include <cstdlib>

#include "expressions/trial.hpp"

namespace ocblas::test {

/// Returns random statements of exactly rounded operations, over random types, shapes and layouts.
/// A seed gives the same statements with any compiler.
Trial random_trial(uint64_t seed);

/// Does the same with reductions and the composites of rows, on small integers.
Trial random_reduction_trial(uint64_t seed);

/// Returns a few statements of products, elementwise operations and reductions, over small
/// matrices.
Trial random_product_trial(uint64_t seed);

/// OCBLAS_TEST_SEEDS asks for a longer run.
inline uint64_t seed_count(uint64_t usual) {
  const char* asked = std::getenv("OCBLAS_TEST_SEEDS");
  return asked != nullptr ? std::stoull(asked) : usual;
}

}  // namespace ocblas::test
