// Schedules the warps of one cluster after another. Each warp runs until it must wait, and the
// cluster is deadlocked once none can go on.

#include "ptxgen/sim/simulator.hpp"

#include "ptxgen/float_environment.hpp"
#include "ptxgen/sim/trap.hpp"
#include "ptxgen/sim/warp.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::ptxgen::sim {
namespace {

class Scheduler {
 public:
  explicit Scheduler(Grid& grid) : kernel_(grid.kernel), cluster_(grid.kernel) {
    const uint32_t warps = cluster_.blocks() * cluster_.block_warps();
    warps_.reserve(warps);
    for (uint32_t warp = 0; warp < warps; ++warp) warps_.emplace_back(grid, cluster_, warp);
  }

  void run_cluster(uint32_t first_block) try {
    cluster_.restart(first_block);
    for (Warp& warp : warps_) warp.restart();
    for (bool has_moved = true; has_moved;) {
      has_moved = false;
      for (Warp& warp : warps_) {
        rank_ = warp.rank();
        has_moved = warp.run() || has_moved;
      }
    }
    if (!std::ranges::all_of(warps_, &Warp::has_ended)) trap_deadlock();
    check_ends();
  } catch (const Trap& trap) {
    throw Trap(trap.kind(),
               format_text("{}, block {}: {}", kernel_.name, first_block + rank_, trap.what()));
  }

 private:
  /// Waits that may lie behind the others are reported first: registers, then mbarriers.
  [[noreturn]] void trap_deadlock() {
    for (const Opcode opcode : {Opcode::take_registers, Opcode::wait_for_mbarrier}) {
      std::string waits;
      for (const Warp& warp : warps_) {
        if (!warp.waits_at(opcode) || (!waits.empty() && warp.rank() != rank_)) continue;
        rank_ = warp.rank();
        waits += (waits.empty() ? "" : "; ") + warp.describe_wait();
      }
      if (!waits.empty()) throw Trap(TrapKind::deadlock, "deadlock: " + waits);
    }
    for (const Warp& warp : warps_) {
      rank_ = warp.rank();
      if (warp.waits_at(Opcode::barrier))
        throw Trap(TrapKind::divergent_barrier, "the warps did not all reach the same barrier");
    }
    rank_ = cluster_.slowest_block();
    throw Trap(TrapKind::divergent_barrier, "the blocks did not all reach the same barrier");
  }

  void check_ends() {
    for (size_t i = 0; i < warps_.size(); ++i) {
      rank_ = warps_[i].rank();
      warps_[i].check_end();
      const size_t leader = i - i % cluster_.block_warps() % kWarpgroupWarps;
      if (warps_[i].wgmma_count() != warps_[leader].wgmma_count())
        throw Trap(TrapKind::divergent_barrier, "only a part of a warpgroup reached a wgmma");
    }
    for (rank_ = 0; rank_ < cluster_.blocks(); ++rank_) cluster_.check_drained(rank_);
  }

  const Kernel& kernel_;
  Cluster cluster_;
  std::vector<Warp> warps_;
  /// A trap names this block of the cluster.
  uint32_t rank_ = 0;
};

}  // namespace

void simulate(const Kernel& kernel, const Launch& launch, GlobalMemory& memory) {
  const DefaultFloatEnvironment environment;
  Grid grid(kernel, launch, memory);
  Scheduler scheduler(grid);
  for (uint32_t i = 0; i < launch.blocks; i += static_cast<uint32_t>(kernel.cluster_blocks))
    scheduler.run_cluster(launch.first_block + i);
  try {
    grid.undefined.check_results();
  } catch (const Trap& trap) {
    throw Trap(trap.kind(), format_text("{}: {}", kernel.name, trap.what()));
  }
}

}  // namespace ocblas::ptxgen::sim
