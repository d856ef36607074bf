#pragma once

#include "templates/common/blas_parameters.hpp"

/// These kernels factor each matrix of a list. A team of threads has a matrix to itself.
namespace ocblas::templates::factorization {

enum class Task : uint8_t {
  lu,
  qr,
  /// This also multiplies B by the conjugate transpose of Q.
  qr_with_right_sides,
  /// These swap the rows of B as LU's pivots say, or undo that.
  swap_rows,
  unswap_rows,
  /// This makes B the identity with its rows swapped, and looks for zeros on A's diagonal.
  swapped_identity,
};

struct Spec {
  int shared_bytes() const {
    return block_threads / team_threads * capacity * (capacity + 1) * bytes_of(dtype);
  }

  uint16_t sm;
  /// A team is part of a warp, or the whole block.
  uint16_t team_threads;
  uint16_t block_threads;
  /// The matrix is copied to a square of shared memory with this side. With 0 it stays in place.
  uint16_t capacity = 0;
  Task task;
  DType dtype;
};

/// Sizes are u32. `a`, `b` and `tau` are lists, and `pivots` and `info` may be 0.
template <class Side>
struct Parameters {
  void walk(Side& side, const Spec& /*spec*/) {
    using ptxgen::Type;
    side.word("matrices", Type::u32, matrices);
    side.word("m", Type::u32, m);
    side.word("n", Type::u32, n);
    side.word("right_sides", Type::u32, right_sides);
    side.word("a", Type::u64, a);
    side.word("lda", Type::u64, lda);
    side.word("b", Type::u64, b);
    side.word("ldb", Type::u64, ldb);
    side.word("tau", Type::u64, tau);
    side.word("pivots", Type::u64, pivots);
    side.word("info", Type::u64, info);
  }

  typename Side::Word matrices;
  typename Side::Word m;
  typename Side::Word n;
  typename Side::Word a = {};
  typename Side::Word lda = {};
  typename Side::Word b = {};
  typename Side::Word ldb = {};
  typename Side::Word right_sides = {};
  typename Side::Word tau = {};
  typename Side::Word pivots = {};
  typename Side::Word info = {};
};

using Declared = Parameters<ParameterDeclarer>;

ptxgen::Kernel emit(const Spec& spec);

}  // namespace ocblas::templates::factorization
