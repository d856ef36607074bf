#pragma once

#include "templates/language/grouping.hpp"
#include "templates/passes.hpp"

namespace ocblas::templates::language {

struct Launch {
  /// Arrays and outputs are tagged with their Storage, and scalars with their node.
  Graph graph;
  Along along{};  ///< no axes if it is elementwise
};

/// A value that one launch leaves for later ones.
struct Temporary {
  Shape shape;
  DType dtype;
};

struct Launches {
  std::vector<Launch> all;
  std::vector<Temporary> temporaries;
};

/// Of a program with reductions, in their order. `sources` names the nodes that the host works out.
/// Throws LanguageError.
Launches launches_in_order(const TypedProgram& program, std::span<const Binding> bindings,
                           std::vector<Source> sources, Reuse reuse);

/// Of a program without. Each launch computes the outputs of one shape from the values that the
/// call started with, and repeats what it needs of the others' work. It reads another's output only
/// by broadcasting it, so if larger shapes go first, none sees a changed value.
Launches launches_by_shape(const Graph& graph, std::span<const Binding> bindings,
                           std::span<const Source> sources);

}  // namespace ocblas::templates::language
