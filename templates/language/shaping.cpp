#include "templates/language/shaping.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "templates/language/products.hpp"
#include "templates/language/reductions.hpp"

namespace ocblas::templates::language {
namespace {

AxisSet axes_of(const Syntax& node, const Shape& operand) {
  const int rank = operand.rank;
  const std::string_view name = node.reduction->name;
  if (node.reduction->is_composite && rank == 0)
    fail(node.place, format_text("{} works along the last axis, and its operand has none", name));
  if (node.reduction->is_composite) return 1;
  if (!node.axis) return static_cast<AxisSet>((1 << rank) - 1);
  if (*node.axis < -rank || *node.axis >= rank) {
    fail(node.place,
         format_text("axis={} is out of range: the operand of {} has rank {}{}", *node.axis, name,
                     rank, rank == 0 ? "" : format_text(", so axis is {} to {}", -rank, rank - 1)));
  }
  return static_cast<AxisSet>(1 << (*node.axis < 0 ? -1 - *node.axis : rank - 1 - *node.axis));
}

/// The axes that `target` leaves out, if the value can be stored to it.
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

/// What a tensor's name stands for once the value is stored to it.
Shape as_stored(const Shape& value, const Shape& tensor, AxisSet inserted) {
  Shape shape = tensor.with_axes(inserted).value();
  shape.reduced = static_cast<AxisSet>(value.reduced & ~shape.long_axes());
  if (value.reduced != 0 && shape.extents == value.extents)
    shape.rank = std::max(value.rank, tensor.rank);
  return shape;
}

}  // namespace

Shaping::Shaping(const Program& program, std::span<const Binding> bindings, const Sizes& sizes)
    : program_(program), bindings_(bindings), sizes_(sizes), assigned_(bindings.size()) {}

const Shape& Shaping::shape_of(VariableId id) const {
  const std::optional<Shape>& assigned = assigned_[id];
  return assigned ? *assigned : bindings_[id].shape;
}

std::string Shaping::describe(const Syntax& node, const Shape& shape) const {
  const bool is_named = node.kind == Syntax::Kind::variable;
  return format_text("{} has shape {}",
                     is_named ? program_.variables[node.variable].name : "a value",
                     sizes_.describe(shape));
}

Shape Shaping::broadcast_shape(const Statement& statement, const Syntax& node,
                               std::span<const Shape> earlier) const {
  Shape shape = node.kind == Syntax::Kind::variable ? shape_of(node.variable) : Shape{};
  for (const SyntaxId id : node.operands) {
    const std::optional<Shape> both = broadcast(shape, earlier[id]);
    if (!both) {
      const bool is_second = id == node.operands[1];
      fail(node.place,
           format_text("{} and {}, which do not broadcast",
                       describe(is_second ? statement.nodes[node.operands[0]] : node, shape),
                       describe(statement.nodes[id], earlier[id])));
    }
    shape = *both;
  }
  return shape;
}

Shape Shaping::shape_of_product(const Statement& statement, const Syntax& node,
                                std::span<const Shape> earlier) const {
  const Shape& left = earlier[node.operands[0]];
  const Shape& right = earlier[node.operands[1]];
  std::string fault = "whose leading axes do not broadcast";
  if (left.rank == 0 || right.rank == 0) {
    fault = "and a factor of '@' needs an axis; write '*' to scale";
  } else if (left.extents[0] != inner_of_right(right)) {
    fault = format_text("whose inner sizes {} and {} differ", sizes_[left.extents[0]],
                        sizes_[inner_of_right(right)]);
  } else if (const std::optional<Shape> shape = product_shape(left, right)) {
    return *shape;
  }
  fail(node.place, format_text("{} and {}, {}", describe(statement.nodes[node.operands[0]], left),
                               describe(statement.nodes[node.operands[1]], right), fault));
}

StatementShapes Shaping::shapes_of(const Statement& statement, const std::vector<bool>& is_replaced,
                                   const Shape& target) const {
  StatementShapes result;
  for (const Syntax& node : statement.nodes) {
    Shape shape = node.kind == Syntax::Kind::product
                      ? shape_of_product(statement, node, result.nodes)
                      : broadcast_shape(statement, node, result.nodes);
    AxisSet axes = 0;
    if (is_replaced[result.nodes.size()]) {
      shape = target;
      axes = target.reduced;
    }
    if (node.kind == Syntax::Kind::reduction) {
      axes = axes_of(node, result.nodes[node.operands[0]]);
      if (!node.reduction->is_composite) shape = shape.reduced_along(axes);
    }
    result.nodes.push_back(shape);
    result.axes.push_back(axes);
  }
  return result;
}

void Shaping::fit_to_target(const Statement& statement, StatementShapes& shapes) const {
  const Binding& target = bindings_[statement.target];
  if (!target.is_tensor()) return;
  const std::optional<AxisSet> inserted = axes_left_out(shapes.nodes.back(), target.shape);
  if (!inserted) {
    fail(statement.place,
         format_text("{}, which does not broadcast to the output: {} has shape {}",
                     describe(statement.nodes.back(), shapes.nodes.back()),
                     program_.variables[statement.target].name, sizes_.describe(target.shape)));
  }
  shapes.inserted = *inserted;
}

// In `s += sum(x, axis=1)`, the old s has the axis that the new one will have.
std::optional<StatementShapes> Shaping::as_update(const Statement& statement) const {
  const Binding& target = bindings_[statement.target];
  if (!target.is_tensor() || assigned_[statement.target]) return std::nullopt;
  const std::vector<Syntax>& nodes = statement.nodes;
  std::vector<bool> is_reduced(nodes.size());
  std::vector<bool> is_old(nodes.size());
  for (size_t id = nodes.size(); id-- > 0;) {
    const Syntax& node = nodes[id];
    const bool reduces = node.kind == Syntax::Kind::reduction || node.kind == Syntax::Kind::product;
    for (const SyntaxId operand : node.operands) is_reduced[operand] = is_reduced[id] || reduces;
    is_old[id] = !is_reduced[id] && node.kind == Syntax::Kind::variable &&
                 bindings_[node.variable].is_tensor() &&
                 bindings_[node.variable].view == target.view;
  }
  StatementShapes rest = shapes_of(statement, is_old, {});
  fit_to_target(statement, rest);
  if (rest.inserted == 0) return std::nullopt;
  StatementShapes shapes =
      shapes_of(statement, is_old, target.shape.with_axes(rest.inserted).value());
  shapes.inserted = rest.inserted;
  return shapes;
}

StatementShapes Shaping::next(const Statement& statement) {
  StatementShapes shapes;
  try {
    shapes = shapes_of(statement, std::vector<bool>(statement.nodes.size()), {});
    fit_to_target(statement, shapes);
  } catch (const LanguageError&) {
    std::optional<StatementShapes> update = as_update(statement);
    if (!update) throw;
    shapes = std::move(*update);
  }
  const Binding& target = bindings_[statement.target];
  assigned_[statement.target] = shapes.nodes.back();
  // The names of one view may differ in leading axes of size 1, and each keeps its own.
  for (size_t id = 0; target.is_tensor() && id < bindings_.size(); ++id) {
    if (bindings_[id].is_tensor() && bindings_[id].view == target.view)
      assigned_[id] = as_stored(shapes.nodes.back(), bindings_[id].shape, shapes.inserted);
  }
  return shapes;
}

}  // namespace ocblas::templates::language
