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

#ifdef OCBLAS_IS_SANITIZED
inline constexpr uint64_t kSeedDivisor = 5;
#else
inline constexpr uint64_t kSeedDivisor = 1;
#endif

/// OCBLAS_TEST_SEEDS asks for a longer run. A sanitized build is some twenty times slower, and so
/// tries only the first seeds.
inline uint64_t seed_count(uint64_t usual) {
  const char* asked = std::getenv("OCBLAS_TEST_SEEDS");
  return asked != nullptr ? std::stoull(asked) : (usual + kSeedDivisor - 1) / kSeedDivisor;
}

}  // namespace ocblas::test
