// Models one mbarrier. A phase completes once it has had all its arrivals and all the bytes that
// they expect, and a warp that waits for it then knows all that the arriving warps knew.

#pragma once

#include <string>
#include <utility>

#include "ptxgen/sim/shared_memory.hpp"

namespace ocblas::ptxgen::sim {

/// Its methods throw Trap for a use that is at fault.
class Mbarrier {
 public:
  Mbarrier(Agent agent, const Accessor& by, uint32_t arrivals);

  /// Notes a fence.mbarrier_init, which covers the mbarriers that the same thread has set up.
  void fence(uint32_t thread) { is_fenced_ = is_fenced_ || thread == init_thread_; }
  /// Notes a warp's arrival at the cluster's barrier, which publishes what that warp has fenced.
  void publish(uint32_t warp, uint32_t cluster_barrier);
  bool is_visible_to(const Accessor& by) const;

  void arrive(Timeline& timeline, uint32_t expected_bytes, bool is_from_peer);
  /// Counts bytes that have been sent, and returns the phase that they belong to.
  Phase receive(const Timeline& sender, uint32_t bytes);
  /// Returns false if the warp must go on waiting.
  bool try_wait(Timeline& timeline, uint32_t parity);

  /// Returns true if `known` shows that all bytes, and all arrivals from peers, have come.
  bool is_drained(const Clock& known) const { return known[agent_] >= last_remote_phase_; }
  std::string shortfall() const;

 private:
  void complete_if_due();

  Agent agent_;
  uint32_t init_thread_;
  uint32_t init_time_;
  bool is_fenced_ = false;
  uint32_t published_at_ = UINT32_MAX;

  uint32_t arrivals_;
  int64_t missing_arrivals_;
  int64_t missing_bytes_ = 0;
  uint32_t completed_ = 0;
  bool has_bytes_ = false;
  uint32_t last_phase_with_bytes_ = 0;
  uint32_t last_remote_phase_ = 0;
  Clock arrived_;
  Clock released_;
  /// Lists the agents and times of the waits that have seen the last completed phase.
  std::vector<std::pair<Agent, uint32_t>> waits_;
};

}  // namespace ocblas::ptxgen::sim
