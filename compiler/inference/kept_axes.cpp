#include "compiler/inference/kept_axes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/frontend/functions.hpp"
#include "compiler/inference/reductions.hpp"

namespace ocblas::compiler {
namespace {

constexpr int kNone = -1;

bool has(unsigned axes, int axis) { return axis != kNone && (axes >> axis & 1) != 0; }

AxisPairs pair_of(int lower, int upper) { return AxisPairs{1} << (8 * lower + upper); }

/// Returns a value's axes from the last, without those in `dropped`.
std::vector<int> axes_without(const Shape& shape, AxisSet dropped) {
  std::vector<int> axes;
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (!has(dropped, axis)) axes.push_back(axis);
  }
  return axes;
}

std::string both_spellings(const AstNode& keeper) {
  const std::string axis = keeper.axes ? format_text("axis={}, ", text_of_axes(*keeper.axes)) : "";
  return format_text(
      "the {0} at line {1}, column {2} keeps its axis at size 1, where NumPy drops it; write "
      "{0}(..., {3}keepdims=True) to keep it, or {0}(..., {3}keepdims=False) to drop it",
      keeper.reduction->name, keeper.place.line, keeper.place.column, axis);
}

[[noreturn]] void refuse(const AstNode& node, std::string_view doubt, const AstNode& keeper) {
  fail(node.place, format_text("{} {}: {}", title_of(node), doubt, both_spellings(keeper)));
}

bool is_crossed(const KeptAxes& kept, const Shape& target) {
  return (kept.crossed & ~kept.spanned & ~pairs_in(target)) != 0;
}

/// Pairs up the axes of the left and right factors. The inner pair comes first, and then one for
/// each of the result's axes, from its last. Both lists start at the last axis, and are not empty.
std::vector<std::pair<int, int>> matched_axes(const std::vector<int>& left,
                                              const std::vector<int>& right) {
  const auto at = [](const std::vector<int>& axes, size_t i) {
    return i < axes.size() ? axes[i] : kNone;
  };
  std::vector<std::pair<int, int>> all{{left[0], right[right.size() > 1 ? 1 : 0]}};
  if (right.size() > 1) all.emplace_back(kNone, right[0]);
  if (left.size() > 1) all.emplace_back(left[1], kNone);
  for (size_t i = 2; i < std::max(left.size(), right.size()); ++i)
    all.emplace_back(at(left, i), at(right, i));
  return all;
}

}  // namespace

AxisPairs pairs_in(const Shape& shape) {
  const unsigned axes = shape.long_axes();
  AxisPairs pairs = 0;
  for (int lower = 0; lower < shape.rank; ++lower) {
    if (has(axes, lower)) pairs |= axes * pair_of(lower, 0);
  }
  return pairs;
}

KeptAxes kept_by_broadcast(std::span<const Shaped> operands) {
  KeptAxes result;
  unsigned owned = 0;
  for (const auto& [shape, kept] : operands) {
    owned |= ((1U << shape.rank) - 1) & ~unsigned{kept.axes};
    result.axes |= kept.axes;
    result.crossed |= kept.crossed;
    result.spanned |= kept.spanned;
    if (kept.crossed != 0) result.crosser = kept.crosser;
    for (int axis = 0; axis < shape.rank; ++axis) {
      const unsigned above = unsigned{shape.long_axes()} >> axis;
      if (!has(kept.axes, axis) || above == 0) continue;
      for (const Shaped& other : operands) {
        if (other.shape.rank >= shape.rank || !has(other.shape.long_axes(), axis)) continue;
        result.crossed |= pair_of(axis, axis + std::countr_zero(above));
        result.crosser = kept.keeper;
      }
    }
  }
  result.axes &= static_cast<AxisSet>(~owned);
  for (const Shaped& operand : operands) {
    if ((operand.kept.axes & result.axes) != 0) result.keeper = operand.kept.keeper;
  }
  return result;
}

void check_result_not_crossed(const Statement& statement, const KeptAxes& value,
                              const Shape& target) {
  if (!is_crossed(value, target)) return;
  fail(statement.place,
       "the result would have every pair of a column and a row, which no tensor here has: " +
           both_spellings(*value.crosser));
}

void check_not_crossed(const AstNode& node, const KeptAxes& operand, const Shape& target) {
  if (!is_crossed(operand, target)) return;
  refuse(node,
         format_text("would {} every pair of a column and a row, which no tensor here has",
                     node.is_view() ? "take" : "reduce"),
         *operand.crosser);
}

void check_axis(const AstNode& node, const Shaped& operand, int64_t axis) {
  const auto picked = [&](AxisSet dropped) {
    const std::vector<int> axes = axes_without(operand.shape, dropped);
    const int64_t place = (axis < 0 ? -1 : std::ssize(axes) - 1) - axis;
    return place >= 0 && place < std::ssize(axes) ? axes[static_cast<size_t>(place)] : kNone;
  };
  if (picked(0) != picked(operand.kept.axes))
    refuse(node, "would work along another axis than in NumPy", *operand.kept.keeper);
}

size_t axis_at(const AstNode& node, const Shaped& operand, int64_t axis, std::string_view label) {
  const int rank = operand.shape.rank;
  if (axis < -rank || axis >= rank) {
    fail(node.place,
         format_text("{}{} is out of range: the operand of {} has rank {}{}", label, axis,
                     title_of(node), rank,
                     rank == 0 ? "" : format_text(", so axis is {} to {}", -rank, rank - 1)));
  }
  check_axis(node, operand, axis);
  return static_cast<size_t>(axis < 0 ? -1 - axis : rank - 1 - axis);
}

void refuse_kept(const AstNode& node, std::string_view doubt, const KeptAxes& kept) {
  refuse(node, doubt, kept.crossed != 0 ? *kept.crosser : *kept.keeper);
}

std::string text_of_axes(std::span<const int64_t> axes) {
  const std::string all = format_text("{}", fmt::join(axes, ", "));
  return axes.size() == 1 ? all : "(" + all + ")";
}

KeptAxes kept_by_reduction(const AstNode& node, const Shaped& operand, AxisSet axes) {
  const KeptAxes& kept = operand.kept;
  if (node.reduction->is_composite) return kept;
  if (!node.keepdims) return {static_cast<AxisSet>(kept.axes | axes), &node};
  return {*node.keepdims ? kept.axes : graph::without_axes(kept.axes, axes), kept.keeper};
}

KeptAxes kept_by_product(const AstNode& node, const Shaped& left, const Shaped& right) {
  KeptAxes result{.keeper = left.kept.axes != 0 ? left.kept.keeper : right.kept.keeper};
  if ((left.kept.axes | right.kept.axes) == 0) return result;
  const auto ours = matched_axes(axes_without(left.shape, 0), axes_without(right.shape, 0));
  std::vector<std::pair<int, int>> visible;
  for (size_t i = 0; i < ours.size(); ++i) {
    const auto [a, b] = ours[i];
    const std::pair own(has(left.kept.axes, a) ? kNone : a, has(right.kept.axes, b) ? kNone : b);
    if (i > 0 && own == std::pair(kNone, kNone)) {
      result.axes |= static_cast<AxisSet>(1U << (i - 1));
    } else {
      visible.push_back(own);
    }
  }
  const std::vector<int> own_left = axes_without(left.shape, left.kept.axes);
  const std::vector<int> own_right = axes_without(right.shape, right.kept.axes);
  if (own_left.empty() || own_right.empty() || visible != matched_axes(own_left, own_right))
    refuse(node, "would match other axes than in NumPy", *result.keeper);
  return result;
}

std::string advice_on_kept(const KeptAxes& kept) {
  if (kept.crossed != 0) return "; " + both_spellings(*kept.crosser);
  return kept.axes != 0 ? "; " + both_spellings(*kept.keeper) : "";
}

}  // namespace ocblas::compiler
