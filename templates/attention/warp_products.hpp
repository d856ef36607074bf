#pragma once

#include "templates/attention/points.hpp"

namespace ocblas::templates::attention {

/// This makes a warp's two products from shared memory, by mma.sync or by FMA. Both leave their
/// results as mma does.
class WarpProducts {
 public:
  /// `queries` is the address of the warp's first.
  WarpProducts(const Work& work, ptxgen::Value queries);

  /// `keys` is the address of the warp's first.
  Values scores(ptxgen::Value keys) const;
  /// This reads heads that are too long for shared memory where they lie. `row` is the thread's
  /// first.
  Values scores_in_place(ptxgen::Value row, ptxgen::Value first_key) const;

  /// `values` is the address of the warp's first, and the accumulators are variables.
  void accumulate(const Values& weights, ptxgen::Value values, const Values& accumulators) const;

 private:
  Values zeros() const;
  /// Adds a square of A times the two halves of a square of B to the sums from `first` on.
  void multiply_squares(const Values& a, const Values& b, Values& sums, size_t first) const;
  Values scores_by_mma(ptxgen::Value keys) const;
  Values scores_by_fma(ptxgen::Value keys) const;
  Values added_by_mma(const Values& weights, ptxgen::Value values, Values sums) const;
  Values added_by_fma(const Values& weights, ptxgen::Value values, const Values& sums) const;

  const Work& work_;
  const Context& context_;
  const Spec& spec_;
  ptxgen::Value queries_;
  ptxgen::Value lane_;
};

}  // namespace ocblas::templates::attention
