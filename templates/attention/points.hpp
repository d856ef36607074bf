#pragma once

#include <map>
#include <memory>

#include "templates/attention/work.hpp"

namespace ocblas::templates::attention {

/// This computes the nodes of the scores at a thread's rows and keys, as they are asked for. A node
/// is computed once for all the points at which it cannot differ. Values do not outlive their
/// scope, so a branch or a loop works on a copy.
class Points {
 public:
  /// The rows and keys are u32, and those past the end stand for the last.
  Points(const Work& work, Values rows);

  /// Computes all that a node needs and that is the same for every key.
  void prepare(NodeId id);

  Points with_keys(const Values& keys) const;
  /// Takes the keys of mma's accumulators, of which the whole warp has `count` from `first` on. All
  /// its lanes must then ask for the same values.
  Points with_fragments(ptxgen::Value first, int count) const;
  /// These are in the order of mma's accumulators.
  void set_products(Values products) { products_ = std::move(products); }

  ptxgen::Value at(NodeId id, size_t row, size_t key);
  /// Returns the address of a row of the keys or the values.
  ptxgen::Value address_of(Factor factor, size_t key);

 private:
  using Place = std::tuple<NodeId, size_t, size_t>;

  Place place_of(NodeId id, size_t row, size_t key) const;
  ptxgen::Value compute(NodeId id, size_t row, size_t key);
  ptxgen::Value from_lane(NodeId id, size_t key);
  ptxgen::Value key_inside(size_t key) const;
  ptxgen::Value row_address(NodeId array, size_t row);
  /// Returns a short node as an s32.
  ptxgen::Value short_at(NodeId id, size_t row, size_t key);
  std::optional<ptxgen::Value> from_short_operands(const Node& node, size_t row, size_t key);

  const Work* work_;
  const Formula* formula_;
  Values rows_;
  Values keys_;
  Values products_;
  /// Under fragments, each lane also has every 32nd key, for the nodes that would load the same in
  /// eight lanes.
  std::vector<Points> lanes_;
  std::map<Place, ptxgen::Value> values_;
  std::map<Place, ptxgen::Value> shorts_;
  std::map<Place, ptxgen::Value> row_addresses_;
};

/// These give the row and the column, from the thread's first, of one of its accumulators.
constexpr size_t row_in_fragments(size_t i) { return i / 2 % 2; }
constexpr size_t column_in_fragments(size_t i) { return i / 4 * 8 + i % 2; }
/// This gives the place of that column among the thread's.
constexpr size_t key_in_fragments(size_t i) { return i / 4 * 2 + i % 2; }

}  // namespace ocblas::templates::attention
