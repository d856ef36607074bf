#pragma once

#include <functional>
#include <string>

#include "graph/graph.hpp"

/// These functions print graphs and domains as text.
namespace ocblas::graph {

/// This supplies what a graph does not know of itself.
struct PrintContext {
  /// Without sizes no shape is printed, which suits a kernel's graph.
  const Sizes* sizes = nullptr;
  /// This gives the name of what an array or a scalar is bound to.
  std::function<std::string(const Port& port, bool is_scalar)> name_of{};
  std::string indent = "  ";
};

/// Returns a line for each node that an output or a predicate needs, and one for each output.
std::string print(const Graph& graph, const PrintContext& context = {});

/// Returns text such as "(64, 128), reduced over axis -1", where negative axes count from the last
/// as NumPy's do.
std::string print(const Domain& domain, const Sizes& sizes);

}  // namespace ocblas::graph
