#pragma once

#include <span>

#include "compiler/frontend/place.hpp"
#include "graph/graph.hpp"
#include "graph/shape.hpp"

/// This file picks checkpoints, which are values that one launch stores for later ones.
namespace ocblas::compiler {

/// With checkpoints, no built-in operation depends on more arrays and tasks than this.
inline constexpr size_t kMostLeaves = 48;

/// A role says what a node is to the launches that need it.
enum class Role : uint8_t {
  unused,
  /// This is a constant, or a term that the host computes.
  given,
  /// This is an array or a task's result, which is read from memory if need be.
  leaf,
  /// This is computed again in each launch that needs it.
  computed,
};

/// Picks the values of a long expression that are computed once and stored for later launches, so
/// that each launch reads few arrays and repeats little code. Both lists are by node.
std::vector<bool> checkpoints_of(const Graph& graph, std::span<const Role> roles);

}  // namespace ocblas::compiler
