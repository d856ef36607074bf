#pragma once

#include <span>
#include <vector>

#include "compiler/inference/typing.hpp"

namespace ocblas::compiler {

/// These are the terms of by-value scalars, which the host works out once for a call instead of
/// once in each thread.
class HostTerms {
 public:
  HostTerms() = default;
  /// The graph's scalars are bound to variables, and the conditions are about its nodes.
  HostTerms(Graph graph, Conditions conditions, bool can_check_assumptions)
      : graph_(std::move(graph)),
        conditions_(std::move(conditions)),
        can_check_assumptions_(can_check_assumptions) {}

  /// A term's number is that of its node here. The outputs are the terms that kernels take.
  const Graph& graph() const { return graph_; }
  size_t size() const { return graph_.nodes().size(); }

  /// `scalars` is by variable, and each term comes out as a kernel parameter's bits. Throws
  /// ExpressionError if the scalars fail a requirement, and returns false if they fail an
  /// assumption.
  bool evaluate(std::span<const Number> scalars, std::span<uint64_t> terms) const;

 private:
  Graph graph_;
  Conditions conditions_;
  bool can_check_assumptions_ = true;
};

/// Moves the host's terms out of the graph, where each becomes a scalar that is bound to its term.
/// It also drops the nodes that nothing needs.
HostTerms hoist_scalars(TypedGraph& typed, std::span<const Binding> bindings);

}  // namespace ocblas::compiler
