#pragma once

#include "templates/tiny_gemm/spec.hpp"

namespace ocblas::templates::tiny_gemm {

/// This shares out the product of two matrices in shared memory, in pieces that a thread multiplies
/// by FMA. With mma.sync, one warp takes it all.
class Multiplier {
 public:
  explicit Multiplier(const Spec& spec);

  /// Returns how many threads one product keeps busy.
  int threads() const { return pieces_m_ * pieces_n_ * (mma_ == nullptr ? 1 : ptxgen::kWarpSize); }

  /// Emits the work of one of those threads. The addresses are of the matrices in shared memory.
  void emit(ptxgen::Value thread, ptxgen::Value a, ptxgen::Value b, ptxgen::Value result) const;

 private:
  void by_fma(ptxgen::Value thread, ptxgen::Value a, ptxgen::Value b, ptxgen::Value result) const;
  void by_mma(ptxgen::Value a, ptxgen::Value b, ptxgen::Value result) const;
  /// Stores neighbouring sums of a row, unless they lie outside the matrix.
  void store(ptxgen::Value result, ptxgen::Value row, ptxgen::Value column,
             const Values& sums) const;

  const Spec& spec_;
  /// This is null for FMA.
  const ptxgen::Mma* mma_;
  int piece_rows_;
  int piece_columns_;
  int pieces_m_;
  int pieces_n_;
};

}  // namespace ocblas::templates::tiny_gemm
