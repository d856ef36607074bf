#pragma once

#include <span>

#include "compiler/frontend/ast.hpp"
#include "graph/shape.hpp"

/// A reduction without `keepdims=` keeps its axis at size 1, where NumPy drops it. These functions
/// follow such axes through a text, and throw ExpressionError at the uses that NumPy would read
/// differently.
namespace ocblas::compiler {

/// This has a bit for each pair of axes.
using AxisPairs = uint64_t;

struct KeptAxes {
  AxisSet axes = 0;
  /// This is a reduction that kept one of the axes.
  const AstNode* keeper = nullptr;
  /// Each pair is a kept axis that was broadcast against a long axis of a value of lower rank, and
  /// the axis that NumPy would match to that long one.
  AxisPairs crossed = 0;
  const AstNode* crosser = nullptr;
  /// These pairs are both long in one tensor, which shows that they are meant to differ.
  AxisPairs spanned = 0;
};

struct Shaped {
  Shape shape;
  KeptAxes kept;
};

AxisPairs pairs_in(const Shape& shape);

KeptAxes kept_by_broadcast(std::span<const Shaped> operands);

/// Checks an operand of a reduction or a product. `target` is what the statement stores to.
void check_not_crossed(const AstNode& node, const KeptAxes& operand, const Shape& target);
/// Checks a statement's value, if its shape is to be given to an output.
void check_result_not_crossed(const Statement& statement, const KeptAxes& value,
                              const Shape& target);
/// `axis` is as the text has it, and in range.
void check_axis(const AstNode& node, const Shaped& operand, int64_t axis);
/// Checks the axis in both ways, and returns its place from the last. `label` leads a refusal.
size_t axis_at(const AstNode& node, const Shaped& operand, int64_t axis,
               std::string_view label = "axis=");
[[noreturn]] void refuse_kept(const AstNode& node, std::string_view doubt, const KeptAxes& kept);
/// Returns the value of `axis=` as a text has it.
std::string text_of_axes(std::span<const int64_t> axes);

KeptAxes kept_by_reduction(const AstNode& node, const Shaped& operand, AxisSet axes);

/// Both factors have a rank of at least 1.
KeptAxes kept_by_product(const AstNode& node, const Shaped& left, const Shaped& right);

/// Returns advice to follow a message on shapes that do not fit. It is empty if no axis was kept.
std::string advice_on_kept(const KeptAxes& kept);

}  // namespace ocblas::compiler
