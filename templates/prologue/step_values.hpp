#pragma once

#include <map>

#include "templates/prologue/weights.hpp"

namespace ocblas::templates::prologue {

/// This computes a lane's elements of the weights in one step, as they are asked for. A node is
/// computed once for all the elements in which it cannot differ.
///
/// A 4-bit integer becomes a float by going into the low bits of a power of two. Where that changes
/// no bit of the result, a sum of those and its product with a 16-bit scale are done two at a time.
class StepValues {
 public:
  /// `addresses` and `fetched` are what the weights gave for the step.
  StepValues(const Weights& weights, Values addresses, Values fetched);

  ptxgen::Value value(NodeId id, unsigned element);

  /// Returns an even element of a 16-bit float and the next, in one word.
  ptxgen::Value pair(NodeId id, unsigned element);

  /// Reports any bad index that has gone into the values so far.
  void report();

 private:
  using Key = std::pair<NodeId, unsigned>;

  Key key_of(NodeId id, unsigned element) const { return {id, element & analysis_.bits_of(id)}; }
  const Node& node_at(NodeId id) const { return weights_.graph.nodes()[id]; }

  ptxgen::Value compute(NodeId id, unsigned element);
  ptxgen::Value lowered(NodeId id, const Values& operands) const;
  ptxgen::Value in_f32(NodeId cast, const NibbleSum& sum, unsigned element);
  void note_fault(NodeId report, unsigned element);

  Field field(NodeId id, unsigned element);
  Field gathered(NodeId load, unsigned element);

  /// Returns nothing unless the node's values are all numbers of `half`, and come cheaply as such.
  std::optional<ptxgen::Value> exact_pair(NodeId id, DType half, unsigned element);
  ptxgen::Value pair_of_sum(NodeId cast, const NibbleSum& sum, DType half, unsigned element);
  ptxgen::Value biased_pair(NodeId id, DType half, unsigned element);
  ptxgen::Value shifted(ptxgen::Value word, int count);

  const Weights& weights_;
  const Analysis& analysis_;
  ptxgen::Builder& builder_;
  Values addresses_;
  Values fetched_;
  std::map<Key, ptxgen::Value> values_;
  std::map<Key, ptxgen::Value> pairs_;
  /// These hold what is added to a sum's lead, by the place of its bits, or at -1 for a pair.
  std::map<std::pair<Key, int>, ptxgen::Value> addends_;
  std::map<NodeId, NearLoads> gathers_;
  std::map<Key, Values> gathered_;
  /// These two are keyed by a word's register.
  std::map<std::pair<Key, uint64_t>, ptxgen::Value> filled_;
  std::map<std::pair<uint64_t, int>, ptxgen::Value> shifted_;
  std::optional<std::pair<NodeId, ptxgen::Value>> fault_;
};

}  // namespace ocblas::templates::prologue
