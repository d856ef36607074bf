#pragma once

#include "templates/attention/epilogue.hpp"
#include "templates/attention/softmax.hpp"

namespace ocblas::templates::attention {

/// This merges the partial results of a block's warps, and then those of the splits, in a fixed
/// order. It then runs the epilogue.
class Merge {
 public:
  /// `buffer` is the block's shared memory.
  Merge(const Work& work, ptxgen::Value split, ptxgen::Value buffer);

  /// All threads call this, once they are done with the buffer and its copies.
  void finish(const Softmax& softmax, const Values& accumulators, ptxgen::Value first_column) const;

 private:
  /// These are some neighbouring sums of one row, with its peak and its total weight.
  struct Partial {
    Values sums;
    ptxgen::Value peak;
    ptxgen::Value total;
  };

  void share(const Softmax& softmax, const Values& accumulators) const;
  /// Merges the partial results at `first` and every `step` bytes from there, so many at a time.
  Partial merged(ptxgen::Value first, int step, ptxgen::Value count, int at_once,
                 ptxgen::Value column) const;
  Partial of_warps(ptxgen::Value row, ptxgen::Value column) const;
  ptxgen::Value split_address(ptxgen::Value row, ptxgen::Value split) const;
  void for_own_vectors(const std::function<void(ptxgen::Value, ptxgen::Value)>& body) const;
  void store(const std::function<Partial(ptxgen::Value, ptxgen::Value)>& partial_at,
             ptxgen::Value first_column) const;

  const Work& work_;
  const Context& context_;
  const Spec& spec_;
  ptxgen::Value split_;
  ptxgen::Value buffer_;
  /// These are the bytes of a sum, and the sums in a vector.
  int bytes_;
  int length_;
};

}  // namespace ocblas::templates::attention
