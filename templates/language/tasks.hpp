#pragma once

#include "templates/language/reductions.hpp"
#include "templates/language/typing.hpp"

namespace ocblas::templates::language {

/// Something that one launch must do. Whatever else a program computes is repeated where needed.
struct Task {
  enum class Kind : uint8_t {
    reduction,
    value,  ///< a user's function, which shares no launch with a reduction; or an old value to save
    output,
  };

  /// The tensor, and how its axes line up.
  struct Access {
    VariableId view;
    AxisSet inserted;
    NodeId node;
  };

  Kind kind;
  NodeId node;
  Along along;                  ///< no axes, unless it is a reduction
  uint32_t tag = 0;             ///< of an output
  std::vector<size_t> needs{};  ///< earlier tasks
  std::vector<Access> reads{};
};

/// Each node's shape, as far as its value varies.
std::vector<Shape> shapes_of(const Graph& graph, std::span<const Binding> bindings);

/// What the outputs with elements need. The arrays in `saved` are copied before they are read.
/// Throws LanguageError.
std::vector<Task> tasks_of(const TypedProgram& program, std::span<const Binding> bindings,
                           std::span<const NodeId> saved);

}  // namespace ocblas::templates::language
