#pragma once

#include "templates/attention/spec.hpp"

namespace ocblas::templates::attention {

/// This says where a factor's rows lie.
struct FactorSource {
  size_t array;
  /// A gather adds so many elements to each row's address.
  std::optional<NodeId> offset{};
};

/// These are the parts of a kernel's graph, whatever the call.
struct Parts {
  explicit Parts(const Graph& graph);

  std::array<FactorSource, 3> factors{};
  NodeId score;
  /// This is true if the score is just the product, times or over other nodes.
  bool is_scaled_product = false;
  /// A score counts only where this holds.
  std::optional<NodeId> visible;
  /// This reports the bad indices of the scores and of the factors.
  std::optional<NodeId> report;
  /// The graph's arrays before this one are those of the factors and the scores.
  size_t first_epilogue_array = 0;
};

/// This holds what a kernel knows of its scores' nodes before it emits any.
class Formula : public Parts {
 public:
  /// These are the things that a node may depend on.
  enum Dependence : uint8_t { kRow = 1, kKey = 2, kProduct = 4, kMemory = 8 };

  /// The score is multiplied or divided by this node, which is the same for a whole matrix.
  struct Scale {
    NodeId node;
    bool divides;
  };

  Formula(Graph its_graph, const Spec& its_spec);

  const Node& node(NodeId id) const { return graph.nodes()[id]; }
  bool depends(NodeId id, unsigned on) const { return (dependences_[id] & on) != 0; }
  bool is_position(NodeId id) const;
  /// Returns true if an i64 node can be computed in 32 bits.
  bool is_short(NodeId id) const { return bits_[id] < 31; }

  /// For 16-bit factors, this has the cheap form of tanh.
  Graph graph;
  const Spec& spec;
  /// On tensor cores, `score` is without these.
  std::vector<Scale> scales;

 private:
  unsigned dependence_of(const Node& node) const;
  int bits_of_value(NodeId id) const;
  void take_scales();

  std::vector<unsigned> dependences_;
  std::vector<int> bits_;
};

}  // namespace ocblas::templates::attention
