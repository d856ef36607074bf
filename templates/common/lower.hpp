#pragma once

#include <optional>
#include <span>

#include "ptxgen/ir/builder.hpp"
#include "templates/common/vocabulary.hpp"

namespace ocblas::templates {

/// This emits a graph's nodes as PTX, one at a time.
class Lowering {
 public:
  /// This holds one element's values, indexed by node.
  using Known = std::vector<std::optional<ptxgen::Value>>;

  /// `scalars` holds the carried values of the graph's scalars, and must outlive this object.
  Lowering(ptxgen::Builder& builder, const Graph& graph, std::span<const ptxgen::Value> scalars);

  /// Emits the node unless it is known already, as arrays and reductions must be. Its operands must
  /// be known.
  void add(NodeId id, Known& known) const;

  /// Emits the node for these values of its operands.
  ptxgen::Value apply(NodeId id, const std::vector<ptxgen::Value>& operands) const;

 private:
  ptxgen::Builder& builder_;
  const Graph& graph_;
  std::span<const ptxgen::Value> scalars_;
  std::vector<bool> is_read_;
};

/// Emits the graph for one element, and returns the values to store. `arrays` and `scalars` hold
/// the carried values of the graph's ports, in its order.
std::vector<ptxgen::Value> lower(ptxgen::Builder& builder, const Graph& graph,
                                 std::span<const ptxgen::Value> arrays,
                                 std::span<const ptxgen::Value> scalars);

/// Converts `x` to the type that carries `to`. The last rounding or wrapping is left to the caller.
ptxgen::Value cast_unrounded(ptxgen::Value x, DType from, DType to);

/// Returns the largest power of two, up to 32, that an integer node is seen to be a multiple of.
int known_multiple(const Graph& graph, NodeId id);

/// Returns true if the graph has addresses, stores at an offset, checks or random bits.
bool is_indexed(const Graph& graph);

/// Estimates, in instructions, what one element costs the GPU and its compiler.
int cost_of(const Graph& graph);

}  // namespace ocblas::templates
