#include "compiler/inference/shaping.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/inference/products.hpp"
#include "compiler/inference/reductions.hpp"

namespace ocblas::compiler {
namespace {

AxisSet axes_of(const AstNode& node, const Shaped& operand) {
  const int rank = operand.shape.rank;
  const std::string_view name = node.reduction->name;
  if (!node.axes && !node.reduction->is_composite) return static_cast<AxisSet>((1 << rank) - 1);
  if (!node.axes && rank == 0)
    fail(node.place, format_text("{} works along the last axis, and its operand has none", name));
  unsigned axes = 0;
  for (const int64_t axis : node.axes.value_or(std::vector<int64_t>{-1})) {
    const unsigned own = 1U << axis_at(node, operand, axis);
    if ((axes & own) != 0)
      fail(node.place, format_text("axis={} has one axis twice", text_of_axes(node.axes.value())));
    axes |= own;
  }
  return static_cast<AxisSet>(axes);
}

Shaped reduced(const AstNode& node, const Shaped& operand, AxisSet axes) {
  Shaped result{operand.shape, kept_by_reduction(node, operand, axes)};
  if (node.reduction->is_composite) return result;
  result.shape =
      node.keepdims == false ? operand.shape.without_axes(axes) : operand.shape.reduced_along(axes);
  result.kept.spanned = pairs_in(result.shape);
  return result;
}

/// Returns the axes that `target` leaves out, if the value can be stored to it.
std::optional<AxisSet> axes_left_out(const Shape& value, const Shape& target) {
  const int missing = std::max(value.rank - target.rank, 0);
  for (unsigned axes = 0; axes <= value.reduced; ++axes) {
    if ((axes & ~unsigned{value.reduced}) != 0 || std::popcount(axes) > missing) continue;
    const std::optional<Shape> whole = target.with_axes(static_cast<AxisSet>(axes));
    if (whole && whole->extents == value.extents) return axes;
  }
  if (value.broadcasts_to(target)) return 0;
  const std::optional<Shape> whole = target.with_axes(value.reduced);
  return missing > 0 && whole && value.broadcasts_to(*whole) ? std::optional(value.reduced)
                                                             : std::nullopt;
}

/// Returns the shape that a tensor's name stands for once the value is stored to it.
Shaped as_stored(const Shaped& value, const Shape& tensor, AxisSet inserted) {
  Shape shape = tensor.with_axes(inserted).value();
  shape.reduced = static_cast<AxisSet>(value.shape.reduced & ~shape.long_axes());
  if (value.shape.reduced != 0 && shape.extents == value.shape.extents)
    shape.rank = std::max(value.shape.rank, tensor.rank);
  const auto kept =
      static_cast<AxisSet>(value.kept.axes & ~shape.long_axes() & ((1 << shape.rank) - 1));
  return {shape, {.axes = kept, .keeper = value.kept.keeper, .spanned = pairs_in(shape)}};
}

}  // namespace

Shaping::Shaping(const Ast& ast, std::span<const Binding> bindings, SizeTerms& terms,
                 IntegerOf integer_of, StoredTypeOf stored_type_of)
    : ast_(ast),
      bindings_(bindings),
      terms_(terms),
      sizes_(terms.sizes()),
      integer_of_(std::move(integer_of)),
      stored_type_of_(std::move(stored_type_of)),
      assigned_(bindings.size()) {}

Shaped Shaping::shape_of(VariableId id) const {
  const Shape& bound = bindings_[id].shape;
  return assigned_[id].value_or(Shaped{bound, {.spanned = pairs_in(bound)}});
}

std::string Shaping::describe(const AstNode& node, const Shape& shape) const {
  const bool is_named = node.kind == AstNode::Kind::variable;
  return format_text("{} has shape {}", is_named ? ast_.variables[node.variable].name : "a value",
                     sizes_.describe(shape));
}

Shaped Shaping::broadcast_shape(const Statement& statement, const AstNode& node,
                                std::span<const Shaped> earlier) const {
  if (node.kind == AstNode::Kind::variable) return shape_of(node.variable);
  std::vector<Shaped> operands;
  operands.reserve(node.operands.size());
  for (const AstNodeId id : node.operands) operands.push_back(earlier[id]);
  Shape shape;
  for (size_t i = 0; i < operands.size(); ++i) {
    const std::optional<Shape> both = broadcast(shape, operands[i].shape);
    if (!both) {
      fail(node.place,
           format_text("{} and {}, which do not broadcast{}",
                       describe(i == 1 ? statement.nodes[node.operands[0]] : node, shape),
                       describe(statement.nodes[node.operands[i]], operands[i].shape),
                       advice_on_kept(operands[operands[i].kept.axes != 0 ? i : 0].kept)));
    }
    shape = *both;
  }
  return {shape, kept_by_broadcast(operands)};
}

Shaped Shaping::shape_of_product(const Statement& statement, const AstNode& node,
                                 std::span<const Shaped> earlier) const {
  const Shape& left = earlier[node.operands[0]].shape;
  const Shape& right = earlier[node.operands[1]].shape;
  const auto refuse = [&](std::string_view fault) {
    fail(node.place, format_text("{} and {}, {}", describe(statement.nodes[node.operands[0]], left),
                                 describe(statement.nodes[node.operands[1]], right), fault));
  };
  if (left.rank == 0 || right.rank == 0)
    refuse("and a factor of '@' needs an axis; write '*' to scale");
  KeptAxes kept = kept_by_product(node, earlier[node.operands[0]], earlier[node.operands[1]]);
  if (left.extents[0] != inner_of_right(right)) {
    refuse(format_text("whose inner sizes {} and {} differ", sizes_[left.extents[0]],
                       sizes_[inner_of_right(right)]));
  }
  const std::optional<Shape> shape = product_shape(left, right);
  if (!shape) refuse("whose leading axes do not broadcast");
  for (const AstNodeId factor : node.operands) check_not_crossed(node, earlier[factor].kept, {});
  kept.spanned = pairs_in(shape.value());
  return {shape.value(), kept};
}

StatementShapes Shaping::shapes_of(const Statement& statement, const std::vector<bool>& is_replaced,
                                   const Shape& target) const {
  StatementShapes result;
  const IntegerAt integer_at = [&](AstNodeId id) { return integer_of_(statement, result, id); };
  for (const AstNode& node : statement.nodes) {
    if (node.is_view()) {
      const ViewShape view =
          shape_of_view(statement, node, result.nodes, integer_at,
                        std::bind_front(stored_type_of_, std::cref(statement)), terms_);
      result.views.emplace(result.nodes.size(), view);
      result.nodes.push_back(view.shaped);
      result.axes.push_back(0);
      continue;
    }
    Shaped value = node.kind == AstNode::Kind::product
                       ? shape_of_product(statement, node, result.nodes)
                       : broadcast_shape(statement, node, result.nodes);
    AxisSet axes = 0;
    if (is_replaced[result.nodes.size()]) {
      value = {target, {}};
      axes = target.reduced;
    }
    if (node.kind == AstNode::Kind::reduction) {
      const Shaped& operand = result.nodes[node.operands[0]];
      check_not_crossed(node, operand.kept, bindings_[statement.target].shape);
      axes = axes_of(node, operand);
      value = reduced(node, value, axes);
    }
    result.nodes.push_back(value);
    result.axes.push_back(axes);
  }
  return result;
}

void Shaping::fit_to_target(const Statement& statement, StatementShapes& shapes) const {
  const Binding& target = bindings_[statement.target];
  if (!target.is_tensor() && !statement.subscript) return;
  const Shaped& value = shapes.nodes.back();
  const Shape& wanted =
      statement.subscript ? shapes.nodes[*statement.subscript].shape : target.shape;
  const std::optional<AxisSet> inserted = axes_left_out(value.shape, wanted);
  if (!inserted) {
    fail(statement.place,
         format_text("{}, which does not broadcast to the output: {}{} has shape {}{}",
                     describe(statement.nodes.back(), value.shape),
                     statement.subscript ? "the subscript of " : "",
                     ast_.variables[statement.target].name, sizes_.describe(wanted),
                     value.kept.crossed != 0 ? advice_on_kept(value.kept) : ""));
  }
  shapes.inserted = *inserted;
}

// In `s += sum(x, axis=1)`, the old s has the axis that the new one will have.
std::optional<StatementShapes> Shaping::as_update(const Statement& statement) const {
  const Binding& target = bindings_[statement.target];
  if (!target.is_tensor() || assigned_[statement.target] || statement.subscript)
    return std::nullopt;
  const std::vector<AstNode>& nodes = statement.nodes;
  std::vector<bool> is_reduced(nodes.size());
  std::vector<bool> is_old(nodes.size());
  for (size_t id = nodes.size(); id-- > 0;) {
    const AstNode& node = nodes[id];
    const bool reduces = node.kind == AstNode::Kind::reduction ||
                         node.kind == AstNode::Kind::product || node.is_view();
    for (const AstNodeId operand : node.operands) is_reduced[operand] = is_reduced[id] || reduces;
    is_old[id] = !is_reduced[id] && node.kind == AstNode::Kind::variable &&
                 bindings_[node.variable].is_tensor() &&
                 bindings_[node.variable].view == target.view;
  }
  StatementShapes rest = shapes_of(statement, is_old, {});
  fit_to_target(statement, rest);
  if (rest.inserted == 0) return std::nullopt;
  StatementShapes shapes =
      shapes_of(statement, is_old, target.shape.with_axes(rest.inserted).value());
  shapes.inserted = rest.inserted;
  shapes.nodes.back().kept = rest.nodes.back().kept;
  return shapes;
}

StatementShapes Shaping::next(const Statement& statement) {
  StatementShapes shapes;
  try {
    shapes = shapes_of(statement, std::vector<bool>(statement.nodes.size()), {});
    fit_to_target(statement, shapes);
  } catch (const ExpressionError&) {
    std::optional<StatementShapes> update = as_update(statement);
    if (!update) throw;
    shapes = std::move(*update);
  }
  if (statement.subscript) return shapes;
  const Binding& target = bindings_[statement.target];
  assigned_[statement.target] = shapes.nodes.back();
  // The names of one view may differ in leading axes of size 1, and each keeps its own.
  for (size_t id = 0; target.is_tensor() && id < bindings_.size(); ++id) {
    if (bindings_[id].is_tensor() && bindings_[id].view == target.view)
      assigned_[id] = as_stored(shapes.nodes.back(), bindings_[id].shape, shapes.inserted);
  }
  return shapes;
}

}  // namespace ocblas::compiler
