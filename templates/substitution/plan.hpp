#pragma once

#include "templates/direct_plan.hpp"
#include "templates/substitution/spec.hpp"

namespace ocblas::templates::substitution {

/// This asks for the X of op(A) X = alpha B, in place of B. Nothing in it is empty.
struct Problem {
  /// The band has no element on a unit diagonal.
  BandView a;
  bool is_lower;
  bool is_unit;
  bool is_transposed;
  bool is_conjugated;
  /// This is the first right-hand side, and so many bytes lie between one and the next.
  VectorArgument b;
  int64_t column_step;
  int64_t right_sides;
  ScalarArgument alpha;
  /// If not, alpha is only tested for 0, since B has been multiplied by it already.
  bool is_scaled = true;
  /// If this is not 0, the addresses of A and B are those of lists with so many entries.
  int64_t listed_matrices = 0;

  bool is_backward() const { return is_lower == is_transposed; }
};

void plan_solve(const Problem& problem, const Hardware& hardware, DirectPlan& plan);

/// Returns the order of the first of two triangles that, with a product between them, are solved
/// faster than the whole. It is 0 if there are none.
int64_t first_part_of(int64_t order, int64_t right_sides, const Hardware& hardware);

}  // namespace ocblas::templates::substitution
