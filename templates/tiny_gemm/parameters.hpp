#pragma once

#include "templates/common/parameters.hpp"
#include "templates/tiny_gemm/spec.hpp"

namespace ocblas::templates::tiny_gemm {

/// The arrays and their strides are those of gemm::Parameters.
template <class Side>
struct Parameters {
  void walk(Side& side, const Spec& spec) {
    side.word("matrices", ptxgen::Type::u32, matrices);
    side.word("block_matrices", ptxgen::Type::u32, block_matrices);
    side.divisors("batch_", 32, std::span(batch).first(spec.batch_rank - 1U));
    side.scalars();
    side.arrays(2 + size_t{spec.batch_rank}, 64);
  }

  typename Side::Word matrices;
  /// Each block but the last takes so many.
  typename Side::Word block_matrices;
  std::array<typename Side::Divisor, kMaxRank - 1> batch;
};

}  // namespace ocblas::templates::tiny_gemm
