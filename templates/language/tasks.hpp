#pragma once

#include "templates/language/reductions.hpp"
#include "templates/language/typing.hpp"

namespace ocblas::templates::language {

/// Something that one launch must do. Whatever else a program computes is repeated where needed.
struct Task {
  enum class Kind : uint8_t {
    reduction,
    product,
    value,   ///< a user's function, which shares a launch with neither; or an old value to save
    factor,  ///< of a product, which must find it in memory; it goes wherever an output could
    output,
  };

  /// The tensor, and how its axes line up.
  struct Access {
    VariableId view;
    AxisSet inserted;
    NodeId node;
  };

  /// Products may share a launch if they agree in this and in their shape.
  struct Family {
    NodeId left;
    Shape::Extents right;
    uint32_t contraction;

    bool operator==(const Family&) const = default;
  };

  Kind kind;
  NodeId node;
  Along along;                  ///< no axes, unless it is a reduction
  uint32_t tag = 0;             ///< of an output
  std::vector<size_t> needs{};  ///< earlier tasks
  std::vector<Access> reads{};
  Family family{};  ///< of a product
};

/// Each node's shape, as far as its value varies.
std::vector<Shape> shapes_of(const Graph& graph, std::span<const Binding> bindings);

/// What the outputs with elements need. The arrays in `saved` are copied before they are read.
/// Throws LanguageError.
std::vector<Task> tasks_of(const TypedProgram& program, std::span<const Binding> bindings,
                           std::span<const NodeId> saved);

}  // namespace ocblas::templates::language
