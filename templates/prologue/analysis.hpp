#pragma once

#include "templates/prologue/spec.hpp"

namespace ocblas::templates::prologue {

/// This is an integer node written as a sum, in which no step can wrap.
struct FieldSum {
  /// Each term is a node and its sign.
  using Term = std::pair<NodeId, int>;

  /// This is the field that is added and varies most.
  NodeId lead;
  std::vector<Term> others;
  int64_t constant;
};

/// This is an integer node written as a constant and terms that are never negative. Two of each
/// term can be computed at once, in the halves of a word.
struct PackedSum {
  std::vector<NodeId> terms;
  int64_t constant;
  /// The terms add up to this at most.
  int64_t highest;
};

/// This holds what a kernel knows of the nodes that make the weights, before it emits any.
class Analysis {
 public:
  /// `roots` are the weights. Their arrays are the graph's first.
  Analysis(const Graph& graph, const Spec& spec, std::span<const NodeId> roots);

  bool is_used(NodeId id) const { return is_used_[id]; }

  /// Returns the register bits that change the node's value.
  unsigned bits_of(NodeId id) const { return bits_[id]; }

  /// Returns true if the node is the same in all columns, differs within a unit, and has no gather.
  bool is_per_k(NodeId id) const { return is_along_k_[id] && bits_[id] % (1U << kUnitBits) != 0; }

  /// If the node is a loaded integer of 4 or 8 bits or a narrow float, widened or not, returns its
  /// type. A gather's choice between such a field and its filler is one too.
  std::optional<DType> field_type(NodeId id) const { return field_types_[id]; }

  /// Returns nothing unless the node converts such a sum to a float.
  std::optional<FieldSum> sum_under(NodeId cast) const;

  /// The same, for a sum with shifts or masks in it.
  std::optional<PackedSum> packed_sum_under(NodeId cast) const;

  /// Returns how many significant bits the node's values can have.
  int digits(NodeId id) const;

 private:
  std::optional<DType> find_field_type(const Node& node) const;
  /// Returns the range that an integer's arithmetic would have if it did not wrap.
  IntegerRange find_range(NodeId id) const;
  bool can_pack(NodeId id, int pair_bit) const;
  std::optional<FieldSum> terms_under(NodeId cast) const;
  void add_terms(NodeId id, int sign, FieldSum& sum) const;

  const Graph& graph_;
  std::vector<bool> is_used_;
  std::vector<unsigned> bits_;
  std::vector<bool> is_along_k_;
  std::vector<std::optional<DType>> field_types_;
  std::vector<IntegerRange> ranges_;
  /// The node is a sum, a difference or a cast of integers that never wraps.
  std::vector<bool> is_exact_;
  std::vector<bool> is_packable_;
};

}  // namespace ocblas::templates::prologue
