#pragma once

#include "compiler/views/view_shapes.hpp"

/// This file has NumPy's rules for subscripts, and what the other views share with them.
namespace ocblas::compiler {

/// This reads a statement's sizes, bounds and axes.
struct IntegerTerms {
  /// A larger integer is taken as this, which is past every axis and leaves room for sums.
  static constexpr double kFar = 0x1p60;

  std::optional<Term> find(AstNodeId node) const;
  /// `what` names the node in the refusal.
  Term required(AstNodeId node, std::string_view what) const;

  const Statement& statement;
  const IntegerAt& integer_at;
};

/// Refuses a step of 0.
bool is_forward(Place place, Term step, SizeTerms& terms);
Term length_of_range(Term start, Term stop, Term step, bool is_forward);

void check_rank(const AstNode& node, size_t rank);

/// Returns the view of `x` that has this shape, and takes x's kept axes along.
ViewShape selected(const Shaped& x, Shape shape, Selection picks);

ViewShape shape_of_subscript(const AstNode& node, std::span<const Shaped> earlier,
                             const IntegerTerms& integers, SizeTerms& terms);

}  // namespace ocblas::compiler
