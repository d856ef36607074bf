#pragma once

#include <functional>

#include "templates/reduce/reducer.hpp"
#include "templates/reduce/spec.hpp"

namespace ocblas::templates::reduce {

/// This is one thread's partial result for one reduction of one row.
struct Partial {
  const Reducer* reducer;
  Values state;
};
using Partials = std::vector<Partial>;

/// Returns `partials()` if the predicate holds, which it must for a whole block or none of it.
Partials only_if(Predicate predicate, const Partials& otherwise,
                 const std::function<Partials()>& partials);

/// Adds to `initial`'s states in a loop, for `at` = `first`, `first + step` and so on below `end`,
/// and at least once.
Partials accumulate_in_loop(const Partials& initial, ptxgen::Value first, int step,
                            ptxgen::Value end,
                            const std::function<Partials(ptxgen::Value at)>& partials_at);

/// Returns the memory that partial results take, given the size of their states.
constexpr int partial_bytes(int state_bytes) {
  return state_bytes <= 8 ? state_bytes : (state_bytes + 15) / 16 * 16;
}

/// This describes the blocks of a split row. All values but the addresses are u32.
struct Split {
  /// This points to a ticket for each tile.
  ptxgen::Value tickets;
  /// This points to the partials of each slot of each block.
  ptxgen::Value partials;
  ptxgen::Value splits;
  ptxgen::Value tiles;
  ptxgen::Value tile;
};

/// This merges the partial results of a row's threads, in an order that only the spec decides.
/// Every thread of the block must take part.
class ThreadGroup {
 public:
  /// `merges` is the most times that `merge` will be called.
  ThreadGroup(ptxgen::Builder& builder, const Spec& spec, size_t merges);

  ptxgen::Value slot() const { return slot_; }
  /// Returns the thread's index in the whole group.
  ptxgen::Value member() const { return member_; }

  /// Every member gets the same bits.
  Partials merge(Partials partials);
  /// This must follow `merge`. Only the block that finishes last runs `finish`.
  void merge_splits(const Partials& partials, const Split& split,
                    const std::function<void(const Partials&)>& finish);

 private:
  void merge_lanes(Partials& partials, int lanes) const;

  ptxgen::Builder& builder_;
  const Spec& spec_;
  ptxgen::Value thread_;
  ptxgen::Value slot_;
  ptxgen::Value member_;
  /// In a cluster, there is an mbarrier for each merge.
  Values inboxes_;
  size_t merges_ = 0;
};

}  // namespace ocblas::templates::reduce
