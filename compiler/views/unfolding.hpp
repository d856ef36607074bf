#pragma once

#include "compiler/views/tensors.hpp"

/// A reshape that no strides can give leaves gathers, whose offsets divide each position. Cutting
/// the axes where those divisions do turns the gathers into plain arrays again.
namespace ocblas::compiler {

struct Unfolded {
  /// This has the matrix's elements in the same order.
  Term value;
  Shape shape;
  /// So many of its axes, from the last, make the matrix's last axis.
  uint8_t last_axes;
};

/// The matrix must be a pointwise function of tensors, with two long axes.
Unfolded unfold(Term matrix, Tensors& tensors, SizeTerms& terms);

}  // namespace ocblas::compiler
