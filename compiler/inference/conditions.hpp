#pragma once

#include <string>
#include <vector>

#include "compiler/frontend/place.hpp"
#include "graph/graph.hpp"

/// Conditions are what a typed graph asks of its by-value scalars. The host checks them on each
/// call.
namespace ocblas::compiler {

/// A call that fails a requirement is refused.
struct Requirement {
  NodeId holds;
  /// This f64 goes between the two parts of the message.
  NodeId shown;
  std::string before;
  std::string after;

  std::string message(double value) const { return format_text("{}{}{}", before, value, after); }
};

/// This says what a program may assume about the magnitudes of by-value scalars.
enum class ScalarRange : uint8_t { moderate, any };

struct Conditions {
  std::vector<NodeId> nodes() const {
    std::vector<NodeId> all = assumptions;
    for (const Requirement& each : requirements) all.insert(all.end(), {each.holds, each.shown});
    return all;
  }

  /// Follows the nodes into a rewritten graph.
  void renumber(std::span<const NodeId> images) {
    for (NodeId& id : assumptions) id = images[id];
    for (Requirement& each : requirements) {
      each.holds = images[each.holds];
      each.shown = images[each.shown];
    }
  }

  ScalarRange range = ScalarRange::any;
  std::vector<Requirement> requirements{};
  /// A call that fails an assumption needs the graph that was typed for ScalarRange::any.
  std::vector<NodeId> assumptions{};
};

}  // namespace ocblas::compiler
