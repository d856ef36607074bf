#pragma once

#include "templates/language/reductions.hpp"
#include "templates/language/typing.hpp"
#include "templates/passes.hpp"

namespace ocblas::templates::language {

/// Something that one launch must do. Whatever else a program computes is repeated where needed.
struct Task {
  enum class Kind : uint8_t {
    reduction,
    product,
    value,    ///< a user's function, which shares a launch with neither; or an old value to save
    stored,   ///< a product's factor or a checkpoint; it goes wherever an output could
    dropped,  ///< stored too, and later launches read it without some axes
    output,
  };

  /// The tensor, and how its axes line up.
  struct Access {
    VariableId view;
    AxisSet inserted;
    NodeId node;
  };

  /// Products may share a launch if they agree in this and in their shape. Reductions that agree in
  /// it may share their running state, as the parts of a variance do.
  struct Family {
    NodeId operand;          ///< a product's left factor
    Shape::Extents extents;  ///< of a product's right factor, or of what is reduced
    uint32_t axes;           ///< or a product's contraction

    auto operator<=>(const Family&) const = default;
  };

  Kind kind;
  NodeId node;
  Along along;                  ///< no axes, unless it is a reduction
  uint32_t tag = 0;             ///< of an output
  std::vector<size_t> needs{};  ///< earlier tasks
  std::vector<Access> reads{};
  Family family{};
};

/// Each node's shape, as far as its value varies.
std::vector<Shape> shapes_of(const Graph& graph, std::span<const Binding> bindings);

/// What a schedule keeps in memory although it need not.
struct Keeping {
  bool has_checkpoints = false;
  std::vector<NodeId> saved{};  ///< arrays that are copied before they are read
};

/// What the outputs with elements need. `sources` names the nodes that the host works out. Throws
/// LanguageError.
std::vector<Task> tasks_of(const TypedProgram& program, std::span<const Binding> bindings,
                           std::span<const Source> sources, const Keeping& keeping);

}  // namespace ocblas::templates::language
