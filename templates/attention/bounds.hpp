#pragma once

#include "templates/attention/points.hpp"

namespace ocblas::templates::attention {

/// This bounds a mask over whole tiles, by interval arithmetic. Each lane has a tile of keys of its
/// own. Where a node of rows alone or of keys alone has no rule, the warp computes it at all of
/// them.
class MaskBounds {
 public:
  struct Verdict {
    ptxgen::Value may_see;
    ptxgen::Value may_hide;
  };

  /// The whole warp must take part, here and in `judge`.
  MaskBounds(const Work& work, NodeId mask);

  /// The lane's tile is `first` plus its number times `step`. Only those that are `is_inside`
  /// count.
  Verdict judge(ptxgen::Value first, ptxgen::Value step, ptxgen::Value is_inside) const;

 private:
  /// These are f64, and a bool is 0 or 1. What lies outside the range of s32 is infinite.
  struct Interval {
    ptxgen::Value lowest;
    ptxgen::Value highest;
  };
  using Intervals = std::map<NodeId, Interval>;

  bool has_rule(NodeId id) const;
  bool is_scanned(NodeId id) const;
  void prepare(NodeId id, std::vector<bool>& is_seen);

  Interval unknown(NodeId id) const;
  Interval interval_of(NodeId id, Points& ends, Intervals& known) const;
  Interval by_rule(const Node& node, std::span<const Interval> x) const;
  Intervals scan(ptxgen::Value first, ptxgen::Value step, ptxgen::Value is_wanted) const;

  const Context& context_;
  const Formula& formula_;
  NodeId mask_;
  /// Each lane has every 32nd row.
  Points rows_;
  size_t lane_rows_;
  /// These are the nodes that are the same for all keys.
  Intervals of_rows_;
  std::vector<NodeId> scanned_;
};

/// Returns the largest u32 of a whole warp.
ptxgen::Value largest_in_warp(ptxgen::Value word);

}  // namespace ocblas::templates::attention
