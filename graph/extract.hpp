#pragma once

#include <span>
#include <string>
#include <vector>

#include "graph/graph.hpp"

/// These functions extract a kernel's subgraph from a graph, and identify it.
namespace ocblas::graph {

/// This says where a subgraph gets a node's value from.
struct Source {
  enum class Kind : uint8_t { computed, scalar, array };

  Kind kind = Kind::computed;
  /// The port that the node becomes is bound to this.
  Storage storage{};
};

/// Returns the subgraph that `outputs` need, in an order that does not depend on how it was built.
/// Ports keep their order, and nameless ones become in0, scalar0, out0 and so on. `sources` is
/// indexed by node. The subgraph's reductions have no shape or axes. The `leading` nodes have a
/// source, and their ports come first.
Graph extract(const Graph& graph, std::span<const Port> outputs,
              std::span<const Source> sources = {}, std::span<const NodeId> leading = {});

/// Returns bytes that are equal for two graphs only if they give the same kernels.
std::string fingerprint(const Graph& graph);

}  // namespace ocblas::graph
