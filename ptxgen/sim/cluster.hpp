// Holds what the warps of one cluster share: each block's memory and mbarriers, and the barriers.
// A kernel without clusters runs as clusters of one block.

#pragma once

#include <map>
#include <vector>

#include "ptxgen/ir/kernel.hpp"
#include "ptxgen/sim/mbarrier.hpp"

namespace ocblas::ptxgen::sim {

struct Block {
  SharedMemory shared;
  std::map<uint64_t, Mbarrier> mbarriers{};
  /// Counts the registers that setmaxnreg has given up, in units of one for each lane of a warp.
  int64_t free_registers = 0;

  // These describe the bar.sync at which warps are now gathering.
  uint32_t completed_barriers = 0;
  uint32_t waiting_warps = 0;
  size_t barrier_position = 0;
};

/// Its methods throw Trap for a use that is at fault.
class Cluster {
 public:
  explicit Cluster(const Kernel& kernel);

  /// Starts afresh as the cluster whose first block has this index in the grid.
  void restart(uint32_t first_block);

  uint32_t blocks() const { return static_cast<uint32_t>(blocks_.size()); }
  uint32_t block_warps() const { return block_warps_; }
  uint32_t first_block() const { return first_block_; }
  Block& block(uint32_t rank) { return blocks_[rank]; }
  Timeline& timeline(uint32_t warp) { return timelines_[warp]; }

  /// Returns the address by which any block of the cluster reaches an offset in block `rank`.
  static uint64_t address_in(uint64_t rank, uint64_t offset) {
    return ((rank + 1) << kRankShift | offset_of(offset)) & UINT32_MAX;
  }
  static uint64_t offset_of(uint64_t address) { return address % (1U << kRankShift); }
  /// An address that did not come from `address_in` lies in the block that uses it.
  uint32_t rank_of(uint64_t address, uint32_t own_rank) const;

  void init_mbarrier(const Accessor& by, uint64_t offset, uint32_t arrivals);
  Mbarrier& mbarrier(const Accessor& by, uint32_t rank, uint64_t offset);

  /// Counts a warp's arrival at the bar.sync that stands at `position` in the kernel.
  void arrive_at_barrier(uint32_t rank, size_t position);
  void arrive_at_cluster_barrier(uint32_t warp);
  /// Returns false if the warp must go on waiting.
  bool try_pass_cluster_barrier(uint32_t warp);
  /// Returns the block that has arrived at the cluster's barrier least often.
  uint32_t slowest_block() const;

  /// Traps if anything may still be on its way to a block whose warps have all ended.
  void check_drained(uint32_t rank) const;

 private:
  static constexpr int kRankShift = 24;

  uint32_t block_warps_;
  uint32_t first_block_ = 0;
  Agent next_agent_ = 0;
  std::vector<Block> blocks_;
  std::vector<Timeline> timelines_;
  std::vector<uint32_t> cluster_arrivals_;
  std::vector<uint32_t> cluster_waits_;
  Clock gathered_;
};

}  // namespace ocblas::ptxgen::sim
