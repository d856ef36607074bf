#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "graph/number.hpp"
#include "graph/shape.hpp"

/// This file defines a graph's nodes and their payloads.
namespace ocblas::graph {

using NodeId = uint32_t;

/// This is the position of an array among a graph's arrays, of a scalar among its scalars, or of a
/// user's function among its functions.
struct TableIndex {
  uint32_t index;

  auto operator<=>(const TableIndex&) const = default;
};

/// A prologue is a matrix factor that its product computes, and that is no task of its own.
struct Prologue {
  /// This is 0 for the left factor.
  uint8_t factor;
  /// The matrix's two axes may each be unfolded into several, so that strides reach its arrays.
  Shape shape;
  /// So many of those, from the last, make the matrix's last axis.
  uint8_t last_axes;
  auto operator<=>(const Prologue&) const = default;
};

/// This says how a product's axes line up with those of its factors.
struct Contraction {
  Shape result;
  Extent inner;
  /// A left factor of rank 1 gives the result no rows, and a right one gives it no columns.
  bool has_rows;
  bool has_columns;
  std::optional<Prologue> prologue{};

  auto operator<=>(const Contraction&) const = default;
};

/// A scan or a selection goes along one axis of its operand.
struct Along {
  Shape result;
  /// This is the operand's size on that axis.
  Extent length;
  uint8_t axis;
  auto operator<=>(const Along&) const = default;
};

/// This describes softmax(scores) @ values. Queries have a row each, and so do keys and values,
/// unless they are loads: those have a column each, as the scores have.
struct Attention {
  Shape result;
  Extent keys;
  /// This is the length of a query and of a key.
  Extent depth;
  /// The softmax may be rounded to this type, which holds all three factors.
  DType weights;

  auto operator<=>(const Attention&) const = default;
};

struct DroppedAxes {
  AxisSet axes;

  auto operator<=>(const DroppedAxes&) const = default;
};

/// A constant has its Number, and a reduction or a composite has the Domain of its operand. In a
/// kernel's graph a reduction has none, since one kernel serves many shapes.
using Payload = std::variant<std::monostate, Number, TableIndex, Domain, Contraction, Along,
                             Attention, DroppedAxes>;

/// A node's value always fits its type, so integers wrap at every step. Narrow floats have no
/// arithmetic, and come only from leaves, `cast` and `reinterpret`.
struct Node {
  Primitive primitive;
  DType dtype;
  /// These are all earlier nodes.
  std::vector<NodeId> operands{};
  Payload payload{};
  /// The value varies only along this shape's long axes. Graph::add infers it.
  Shape shape{};
  /// The value need only be good enough for a 16-bit result.
  bool approximate = false;

  Number number() const { return std::get<Number>(payload); }
  uint32_t index() const { return std::get<TableIndex>(payload).index; }

  auto operator<=>(const Node&) const = default;
};

}  // namespace ocblas::graph
