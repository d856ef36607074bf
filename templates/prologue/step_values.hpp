#pragma once

#include <map>

#include "templates/prologue/weights.hpp"

namespace ocblas::templates::prologue {

/// This computes a lane's elements of the weights in one step, as they are asked for. A node is
/// computed once for all the elements in which it cannot differ.
///
/// A short integer becomes a float by going into the low bits of a power of two. Where that changes
/// no bit of the result, a sum of those and its product with a 16-bit scale are done two at a time.
class StepValues {
 public:
  /// `addresses` and `fetched` are what the weights gave for the step.
  StepValues(const Weights& weights, Values addresses, Values fetched);

  ptxgen::Value value(NodeId id, unsigned element);

  /// Returns the first element of a pair of 16-bit floats and its partner, in one word.
  ptxgen::Value pair(NodeId id, unsigned element);

  /// Reports any bad index that has gone into the values so far.
  void report();

 private:
  using Key = std::pair<NodeId, unsigned>;
  /// These are two integers as 16-bit floats, with the same number added to each.
  struct Biased {
    ptxgen::Value pair;
    int64_t bias;
  };

  unsigned partner_of(unsigned element) const { return element | 1U << weights_.spec.pair_bit; }
  /// The eight lanes that have one unit's k take an element of it each. With this bit, the number
  /// of a unit's first element stands for the lane's own.
  static constexpr unsigned kOwn = 1U << kMostRegisterBits;

  Key key_of(NodeId id, unsigned element) const {
    return {id, element & (analysis_.bits_of(id) | (analysis_.is_per_k(id) ? kOwn : 0))};
  }
  static unsigned own_element(unsigned element) { return element >> kUnitBits << kUnitBits | kOwn; }
  const Node& node_at(NodeId id) const { return weights_.graph.nodes()[id]; }

  ptxgen::Value compute(NodeId id, unsigned element);
  ptxgen::Value own_value(NodeId array, unsigned element);
  /// Returns a gather's offset or condition. If it is per k, only one lane computes it.
  ptxgen::Value shared_value(NodeId id, unsigned element);
  ptxgen::Value in_f32(NodeId cast, const FieldSum& sum, unsigned element);
  void note_fault(NodeId report, unsigned element);

  Field field(NodeId id, unsigned element);
  Field gathered(NodeId load, unsigned element);

  /// Returns nothing unless the node's values are all numbers of `half`, and come cheaply as such.
  std::optional<ptxgen::Value> exact_pair(NodeId id, DType half, unsigned element);
  ptxgen::Value pair_of_sum(NodeId cast, const FieldSum& sum, DType half, unsigned element);
  ptxgen::Value pair_of_floats(NodeId id, unsigned element);
  Biased biased_pair(NodeId id, DType half, unsigned element);
  /// These return a pair of integers in the halves of a word.
  ptxgen::Value packed(NodeId id, unsigned element);
  ptxgen::Value packed(NodeId cast, const PackedSum& sum, unsigned element);
  ptxgen::Value compute_packed(NodeId id, unsigned element);
  /// Joins the halves of two words that have these bits in them.
  ptxgen::Value halves(ptxgen::Value low, int low_bit, ptxgen::Value high, int high_bit);
  ptxgen::Value permuted(ptxgen::Value low, ptxgen::Value high, int selector);
  ptxgen::Value shifted(ptxgen::Value word, int count);

  const Weights& weights_;
  const Analysis& analysis_;
  ptxgen::Builder& builder_;
  Values addresses_;
  Values fetched_;
  std::map<Key, ptxgen::Value> values_;
  std::map<Key, ptxgen::Value> shared_;
  std::map<Key, ptxgen::Value> pairs_;
  std::map<Key, ptxgen::Value> packed_;
  /// These hold what is added to a sum's lead, by the place of its bits, or for a pair by its bias,
  /// negated.
  std::map<std::pair<Key, int64_t>, ptxgen::Value> addends_;
  std::map<NodeId, NearLoads> gathers_;
  std::map<Key, Values> gathered_;
  /// These three are keyed by words' registers.
  std::map<std::pair<Key, uint64_t>, ptxgen::Value> filled_;
  std::map<std::pair<uint64_t, int>, ptxgen::Value> shifted_;
  std::map<std::tuple<uint64_t, uint64_t, int>, ptxgen::Value> permuted_;
  std::optional<std::pair<NodeId, ptxgen::Value>> fault_;
};

}  // namespace ocblas::templates::prologue
