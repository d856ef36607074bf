#pragma once

#include "cublas/lt/problem.hpp"

namespace ocblas::cublas {

/// This sets a bit of the auxiliary matrix where D is not negative, and then applies ReLU. Going
/// backward, it clears D where the bit is not set. As in cuBLAS, each column's first row is the
/// lowest bit of its first byte.
class ReluMask {
 public:
  ReluMask(const Problem& problem, const Frame& frame, void* d);

  void prepare(const Call& call) const;
  void run(const Call& call) const;

 private:
  /// One is for the whole bytes, and one for the rows that are left.
  std::array<Formula, 2> parts_;
};

}  // namespace ocblas::cublas
