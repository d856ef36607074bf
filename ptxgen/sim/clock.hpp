// Vector clocks record what each warp has waited for. Every check for a race asks them, so that its
// verdict does not depend on the order in which the simulator happened to run the warps.

#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "ptxgen/ir/target.hpp"

namespace ocblas::ptxgen::sim {

/// An agent is anything whose progress can be waited for. Warps and threads are numbered through
/// their whole cluster, and the mbarriers' agents follow those of the last warp.
using Agent = uint32_t;

inline constexpr uint32_t kLanes = kWarpSize;
inline constexpr Agent kClusterBarrierAgent = 0;
constexpr Agent threads_of(uint32_t warp) { return 1 + 3 * warp; }
constexpr Agent wgmmas_of(uint32_t warp) { return 2 + 3 * warp; }
constexpr Agent tile_stores_of(uint32_t warp) { return 3 + 3 * warp; }

/// Holds, for each agent, the latest time that is known to have passed. Times start at 1.
class Clock {
 public:
  uint32_t operator[](Agent agent) const { return agent < times_.size() ? times_[agent] : 0; }

  void raise(Agent agent, uint32_t time) {
    if (agent >= times_.size()) times_.resize(agent + 1);
    times_[agent] = std::max(times_[agent], time);
  }

  void join(const Clock& other) {
    if (other.times_.size() > times_.size()) times_.resize(other.times_.size());
    std::transform(other.times_.begin(), other.times_.end(), times_.begin(), times_.begin(),
                   [](uint32_t a, uint32_t b) { return std::max(a, b); });
  }

  void clear() { times_.clear(); }

 private:
  std::vector<uint32_t> times_;
};

/// Holds one warp's own time, and what all of its lanes know of the other agents.
struct Timeline {
  /// Lets whoever joins `clock` know of all that this warp has done or waited for.
  void release_into(Clock& clock) {
    clock.join(known);
    clock.raise(tile_stores_of(warp), finished_stores);
    clock.raise(threads_of(warp), now++);
  }

  /// Orders the earlier accesses of each lane before the later ones of all the others.
  void synchronize_lanes() { release_into(known); }

  uint32_t warp = 0;
  uint32_t now = 1;
  Clock known{};
  /// Only the thread that issued a TMA store can wait for it. Its warp learns at the next barrier.
  uint32_t finished_stores = 0;
  uint32_t storing_thread = 0;
};

/// Names the thread that makes an access.
struct Accessor {
  /// This stands for a thread when the whole warp acts as one.
  static constexpr uint32_t kWholeWarp = UINT16_MAX;

  /// Returns true if what thread `other` did at `time` happens before this access.
  bool follows(uint32_t other, uint32_t time) const {
    return other == thread || time <= timeline.known[threads_of(other / kLanes)];
  }

  const Timeline& timeline;
  uint32_t thread;
};

}  // namespace ocblas::ptxgen::sim
