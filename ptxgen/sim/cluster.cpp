// Runs the barriers of a block and of a cluster, and finds their mbarriers.

#include "ptxgen/sim/cluster.hpp"

#include "ptxgen/sim/trap.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::ptxgen::sim {

Cluster::Cluster(const Kernel& kernel)
    : block_warps_((static_cast<uint32_t>(kernel.block_threads) + kLanes - 1) / kLanes) {
  for (uint32_t rank = 0; rank < static_cast<uint32_t>(kernel.cluster_blocks); ++rank)
    blocks_.push_back({SharedMemory(kernel.shared_bytes, rank * block_warps_, block_warps_)});
  timelines_.resize(blocks_.size() * block_warps_);
}

void Cluster::restart(uint32_t first_block) {
  first_block_ = first_block;
  for (Block& block : blocks_) {
    block.shared.reset();
    block.mbarriers.clear();
    block.free_registers = 0;
  }
  const auto warps = static_cast<uint32_t>(timelines_.size());
  for (uint32_t warp = 0; warp < warps; ++warp) timelines_[warp] = {warp};
  next_agent_ = threads_of(warps);
  cluster_arrivals_.assign(warps, 0);
  cluster_waits_.assign(warps, 0);
}

uint32_t Cluster::rank_of(uint64_t address, uint32_t own_rank) const {
  const uint64_t tag = address >> kRankShift;
  if (tag > blocks()) {
    throw Trap(TrapKind::out_of_bounds,
               format_text("a cluster of {} blocks has no block {}", blocks(), tag - 1));
  }
  return tag == 0 ? own_rank : static_cast<uint32_t>(tag - 1);
}

void Cluster::init_mbarrier(const Accessor& by, uint64_t offset, uint32_t arrivals) {
  constexpr std::array<std::byte, 8> kState{};
  Block& own = blocks_[by.timeline.warp / block_warps_];
  check_aligned(offset, kState.size());
  own.shared.write(by, offset, kState);
  own.mbarriers.insert_or_assign(offset, Mbarrier(next_agent_++, by, arrivals));
}

Mbarrier& Cluster::mbarrier(const Accessor& by, uint32_t rank, uint64_t offset) {
  const auto found = blocks_[rank].mbarriers.find(offset);
  if (found == blocks_[rank].mbarriers.end())
    throw Trap(TrapKind::unwritten_read, "an mbarrier is used before it is set up");
  if (found->second.is_visible_to(by)) return found->second;
  throw Trap(TrapKind::shared_race, rank == by.timeline.warp / block_warps_
                                        ? "an mbarrier is used with no barrier since it was set up"
                                        : "a block that may not have started is sent to");
}

void Cluster::arrive_at_barrier(uint32_t rank, size_t position) {
  Block& own = blocks_[rank];
  if (own.waiting_warps > 0 && own.barrier_position != position)
    throw Trap(TrapKind::divergent_barrier, "the warps did not all reach the same barrier");
  own.barrier_position = position;
  if (++own.waiting_warps < block_warps_) return;
  const std::span<Timeline> warps =
      std::span(timelines_).subspan(size_t{rank} * block_warps_, block_warps_);
  gathered_.clear();
  for (Timeline& warp : warps) warp.release_into(gathered_);
  for (Timeline& warp : warps) warp.known = gathered_;
  own.shared.pass_barrier();
  own.waiting_warps = 0;
  ++own.completed_barriers;
}

// The arrival is relaxed, so it orders nothing but the set-up of the mbarriers that were fenced.
void Cluster::arrive_at_cluster_barrier(uint32_t warp) {
  if (cluster_arrivals_[warp] != cluster_waits_[warp])
    throw Trap(TrapKind::divergent_barrier, "a warp arrives twice at the cluster's barrier");
  ++cluster_arrivals_[warp];
  for (auto& [offset, own] : blocks_[warp / block_warps_].mbarriers)
    own.publish(warp, cluster_arrivals_[warp]);
}

bool Cluster::try_pass_cluster_barrier(uint32_t warp) {
  if (std::ranges::min(cluster_arrivals_) <= cluster_waits_[warp]) return false;
  timelines_[warp].known.raise(kClusterBarrierAgent, ++cluster_waits_[warp]);
  return true;
}

uint32_t Cluster::slowest_block() const {
  const auto warp = std::ranges::min_element(cluster_arrivals_) - cluster_arrivals_.begin();
  return static_cast<uint32_t>(warp) / block_warps_;
}

void Cluster::check_drained(uint32_t rank) const {
  const auto warps = std::span(timelines_).subspan(size_t{rank} * block_warps_, block_warps_);
  for (const auto& entry : blocks_[rank].mbarriers) {
    const auto has_waited = [&](const Timeline& x) { return entry.second.is_drained(x.known); };
    if (std::ranges::any_of(warps, has_waited)) continue;
    throw Trap(TrapKind::out_of_bounds,
               format_text("a block that may have ended is sent to: none of its warps waits for "
                           "the last phase of the mbarrier at offset {}",
                           entry.first));
  }
}

}  // namespace ocblas::ptxgen::sim
