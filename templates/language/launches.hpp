#pragma once

#include "templates/language/grouping.hpp"
#include "templates/passes.hpp"

namespace ocblas::templates::language {

/// One or two products with the same left factor and the same shapes.
struct Product {
  Storage left;
  std::vector<Storage> rights;
  DType dtype;       ///< of all the factors
  Extent inner;      ///< a factor's own view may have size 1 there, as on any axis
  bool has_rows;     ///< false if the left factor has rank 1, so that the result lacks that axis
  bool has_columns;  ///< false if the right one has
};

struct Launch {
  /// Arrays and outputs are tagged with their Storage, and scalars with their node.
  Graph graph;
  Along along{};  ///< no axes unless it has reductions
  /// The graph is then its epilogue, whose first arrays are the products' values and have no tags.
  std::optional<Product> product{};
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

/// Of a program with reductions or products, in their order. `sources` names the nodes that the
/// host works out. Throws LanguageError.
Launches launches_in_order(const TypedProgram& program, std::span<const Binding> bindings,
                           const std::vector<Source>& sources, Reuse reuse);

/// Of an elementwise program. Each launch computes the outputs of one shape from the values that
/// the call started with, and repeats what it needs of the others' work. It reads another's output
/// only by broadcasting it, so if larger shapes go first, none sees a changed value.
Launches launches_by_shape(const Graph& graph, std::span<const Binding> bindings,
                           std::span<const Source> sources);

}  // namespace ocblas::templates::language
