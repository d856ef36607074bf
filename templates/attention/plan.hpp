#pragma once

#include "templates/attention/formula.hpp"
#include "templates/kernel_launch.hpp"

namespace ocblas::templates::attention {

/// This is what a plan needs of an attention, whatever its sizes.
struct Prepared {
  Prepared(const Attention& its_attention, FusedOp its_kernel);

  Attention attention;
  /// Its graph has the scores, the attention and the epilogue, and its arrays are the op's.
  FusedOp kernel;
  Parts parts;
  /// These have a bit for each array that a factor's offsets depend on.
  std::array<uint32_t, 3> offset_arrays{};
  /// A factor's offsets are multiples of this.
  std::array<int, 3> offset_multiples{};
  /// This has a bit for each array that only counts positions.
  uint32_t positions = 0;
};

/// Keys and values that are not gathered must be transposed first. Throws ExpressionError.
void plan(const Prepared& prepared, const OperandViews& operands, Planner& planner);

}  // namespace ocblas::templates::attention
