// Interprets a kernel for the 32 threads of one warp. Control flow and dispatch are in warp.cpp,
// loads and stores are in warp_memory.cpp, and mbarriers and TMA are in warp_async.cpp.

#pragma once

#include <bit>
#include <optional>
#include <string>

#include "ptxgen/sim/cluster.hpp"
#include "ptxgen/sim/copies.hpp"
#include "ptxgen/sim/grid.hpp"
#include "ptxgen/sim/tma.hpp"
#include "ptxgen/sim/trap.hpp"

namespace ocblas::ptxgen::sim {

inline constexpr uint32_t kWarpgroupWarps = 4;

class Warp {
 public:
  /// `number` counts through the whole cluster.
  Warp(Grid& grid, Cluster& cluster, uint32_t number);

  void restart();
  /// Runs until the warp ends or must wait, and returns true if it got any further.
  bool run();

  uint32_t rank() const { return rank_; }
  bool has_ended() const { return next_ == grid_.kernel.body.size(); }
  bool waits_at(Opcode opcode) const {
    return !has_ended() && grid_.kernel.body[next_].opcode == opcode;
  }
  std::string describe_wait() const;
  uint64_t wgmma_count() const { return wgmma_count_; }
  /// Traps if the warp has ended with work in flight that still needs its block's shared memory.
  void check_end() const;

 private:
  /// Describes a TMA store that has not been waited for. Each thread has its own groups.
  struct TileStore {
    uint32_t number;
    size_t lane;
    uint32_t group;
  };

  /// Calls `act` for each active lane, and adds the thread's index to the message of any trap.
  template <class Act>
  void for_active_lanes(const Act& act) {
    for (LaneMask rest = masks_.back(); rest != 0; rest &= rest - 1) {
      const auto lane = static_cast<size_t>(std::countr_zero(rest));
      try {
        act(lane);
      } catch (const Trap& trap) {
        rethrow_in_lane(trap, lane);
      }
    }
  }
  [[noreturn]] void rethrow_in_lane(const Trap& trap, size_t lane) const;

  Accessor accessor(size_t lane) const {
    return {timeline_, timeline_.warp * kLanes + static_cast<uint32_t>(lane)};
  }
  uint64_t read(const Instruction& instruction, size_t position, size_t lane) const {
    return registers_.read(instruction.operands[position], lane);
  }
  Lanes& result(const Instruction& instruction, size_t position = 0) {
    return registers_[instruction.results[position]];
  }
  void require_whole_warp(std::string_view what) const;
  void require_warpgroup(std::string_view what) const;

  void branch(const Instruction& instruction);
  // These return false if the warp must wait, and try the instruction again later.
  bool try_execute(const Instruction& instruction);
  bool try_pass_barrier();
  bool try_set_registers(const Instruction& instruction);
  bool try_pass_mbarrier(const Instruction& instruction);

  void execute(const Instruction& instruction);
  void compute(const Instruction& instruction);
  void move_lanes(const Instruction& instruction);
  void multiply_async(const Instruction& instruction);

  /// Packs the values of one lane into bytes, and returns which of those are undefined.
  ByteMask pack(std::span<const Operand> values, size_t lane, std::span<std::byte> into) const;
  void load(const Instruction& instruction);
  void store(const Instruction& instruction);
  void load_matrices(const Instruction& instruction);
  void start_copies(const Instruction& instruction);
  void take_ticket(const Instruction& instruction);

  void execute_in_lane(const Instruction& instruction, size_t lane);
  void send_to_peer(const Instruction& instruction, size_t lane);
  TensorBox box_at(const Instruction& instruction, size_t map_position, size_t lane) const;
  void load_tile(const Instruction& instruction, size_t lane);
  void store_tile(const Instruction& instruction, size_t lane);
  void wait_for_tiles(uint64_t pending, size_t lane);

  Grid& grid_;
  Cluster& cluster_;
  uint32_t rank_;
  uint32_t index_in_block_;
  Block& block_;
  Timeline& timeline_;
  LaneMask all_lanes_;
  Registers registers_;
  std::array<Lanes, 3> constants_{};

  size_t next_ = 0;
  /// Holds the active lanes at each level of nesting.
  std::vector<LaneMask> masks_;
  std::vector<size_t> scope_starts_;
  /// While the warp waits at a bar.sync, this holds how many the block had completed before.
  std::optional<uint32_t> barriers_at_arrival_;
  /// While the warp waits at an mbarrier, this holds its offset.
  uint64_t awaited_mbarrier_ = 0;

  Copies copies_;
  int64_t register_limit_ = 0;
  uint64_t wgmma_count_ = 0;
  uint32_t tile_store_count_ = 0;
  std::vector<TileStore> tile_stores_;
  std::array<uint32_t, kWarpSize> committed_tile_groups_{};
};

}  // namespace ocblas::ptxgen::sim
