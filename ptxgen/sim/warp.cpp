// Runs a warp's control flow, its barriers and the instructions that touch only registers.

#include "ptxgen/sim/warp.hpp"

#include <numeric>

#include "ptxgen/text.hpp"

namespace ocblas::ptxgen::sim {
namespace {

/// ptxas gives each thread of a kernel with setmaxnreg as many registers as its bounds allow.
int64_t registers_at_launch(const Kernel& kernel) {
  constexpr int kMultiprocessorRegisters = 64 * 1024;
  const int threads = kernel.block_threads * std::max(kernel.resident_blocks, 1);
  return std::min(kMultiprocessorRegisters / threads, 255) / 8 * 8;
}

LaneMask lanes_of(const Kernel& kernel, uint32_t warp) {
  const uint32_t threads = static_cast<uint32_t>(kernel.block_threads) - warp * kLanes;
  return ~0U >> (kLanes - std::min(kLanes, threads));
}

}  // namespace

Warp::Warp(Grid& grid, Cluster& cluster, uint32_t number)
    : grid_(grid),
      cluster_(cluster),
      rank_(number / cluster.block_warps()),
      index_in_block_(number % cluster.block_warps()),
      block_(cluster.block(rank_)),
      timeline_(cluster.timeline(number)),
      all_lanes_(lanes_of(grid.kernel, index_in_block_)),
      registers_(grid.kernel.registers, grid.has_wgmma) {}

void Warp::restart() {
  next_ = 0;
  masks_.assign(1, all_lanes_);
  registers_.restart();
  copies_.clear();
  register_limit_ = registers_at_launch(grid_.kernel);
  wgmma_count_ = 0;
  tile_store_count_ = 0;
}

bool Warp::run() {
  const std::vector<Instruction>& body = grid_.kernel.body;
  bool has_moved = false;
  for (; next_ < body.size(); has_moved = true) {
    const Instruction& instruction = body[next_];
    if (opens_scope(instruction.opcode) || closes_scope(instruction.opcode)) {
      branch(instruction);
    } else if (try_execute(instruction)) {
      ++next_;
    } else {
      break;
    }
  }
  return has_moved;
}

std::string Warp::describe_wait() const {
  if (waits_at(Opcode::take_registers))
    return format_text("warp {} waits for registers that no warp gives up", index_in_block_);
  return format_text("warp {} waits for the mbarrier at offset {}, which is {}", index_in_block_,
                     awaited_mbarrier_, block_.mbarriers.at(awaited_mbarrier_).shortfall());
}

void Warp::check_end() const {
  if (registers_.has_wgmma_in_flight())
    throw Trap(TrapKind::accumulator_in_flight, "a warp ends with a wgmma in flight");
  if (!tile_stores_.empty()) {
    throw Trap(TrapKind::out_of_bounds,
               "a block may end while a TMA store is still reading its shared memory");
  }
}

void Warp::rethrow_in_lane(const Trap& trap, size_t lane) const {
  throw Trap(trap.kind(),
             format_text("thread {}: {}", index_in_block_ * kLanes + lane, trap.what()));
}

void Warp::require_whole_warp(std::string_view what) const {
  if (masks_.back() != ~0U)
    throw Trap(TrapKind::divergent_barrier, format_text("only a part of a warp reached {}", what));
}

void Warp::require_warpgroup(std::string_view what) const {
  require_whole_warp(what);
  if (index_in_block_ / kWarpgroupWarps >= cluster_.block_warps() / kWarpgroupWarps) {
    throw Trap(TrapKind::divergent_barrier,
               format_text("only a part of a warpgroup reached {}", what));
  }
}

// A scope in which no lane is active is skipped whole.
void Warp::branch(const Instruction& instruction) {
  const size_t position = next_++;
  LaneMask lanes = masks_.back();
  if (!instruction.operands.empty()) lanes &= registers_.lanes_where(instruction.operands[0]);
  if (instruction.opcode == Opcode::else_) {
    masks_.back() = masks_[masks_.size() - 2] & ~lanes;
  } else if (opens_scope(instruction.opcode)) {
    masks_.push_back(lanes);
    scope_starts_.push_back(next_);
  } else if (instruction.opcode == Opcode::repeat_if && lanes != 0) {
    masks_.back() = lanes;
    next_ = scope_starts_.back();
  } else {
    masks_.pop_back();
    scope_starts_.pop_back();
  }
  if (masks_.back() == 0) next_ = grid_.scope_ends[position];
}

bool Warp::try_execute(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  const bool needs_all = opcode == Opcode::barrier || opcode == Opcode::cluster_arrive ||
                         opcode == Opcode::cluster_wait;
  if (needs_all && masks_.back() != all_lanes_) require_whole_warp("a barrier");
  if (registers_.is_tracking() && opcode != Opcode::wgmma)
    registers_.track(instruction, masks_.back());
  switch (opcode) {
    case Opcode::barrier: return try_pass_barrier();
    case Opcode::cluster_wait: return cluster_.try_pass_cluster_barrier(timeline_.warp);
    case Opcode::wait_for_mbarrier: return try_pass_mbarrier(instruction);
    case Opcode::take_registers:
    case Opcode::yield_registers: return try_set_registers(instruction);
    default: execute(instruction); return true;
  }
}

bool Warp::try_pass_barrier() {
  if (!barriers_at_arrival_) {
    barriers_at_arrival_ = block_.completed_barriers;
    cluster_.arrive_at_barrier(rank_, next_);
  }
  if (barriers_at_arrival_ == block_.completed_barriers) return false;
  barriers_at_arrival_.reset();
  return true;
}

bool Warp::try_set_registers(const Instruction& instruction) {
  require_warpgroup("a setmaxnreg");
  // ptxas drops the instruction from a kernel that does not bound its resident blocks.
  if (grid_.kernel.resident_blocks == 0) return true;
  const auto count = static_cast<int64_t>(read(instruction, 0, 0));
  const int64_t more = count - register_limit_;
  const bool takes = instruction.opcode == Opcode::take_registers;
  if (count < 24 || count > 256 || count % 8 != 0 || (takes ? more < 0 : more > 0)) {
    throw Trap(TrapKind::invalid_operand,
               format_text("setmaxnreg cannot {} {} registers to {}", takes ? "raise" : "lower",
                           register_limit_, count));
  }
  if (more > block_.free_registers) return false;
  block_.free_registers -= more;
  register_limit_ = count;
  return true;
}

// Inactive lanes compute too. That is harmless, since a value never outlives its scope.
void Warp::execute(const Instruction& instruction) {
  const auto first_argument = [&] {
    return grid_.first_arguments[static_cast<size_t>(instruction.offset)];
  };
  switch (instruction.opcode) {
    case Opcode::prefetch:
    case Opcode::prefetch_tensor_map:
    case Opcode::wait_for_previous_grid: return;
    case Opcode::thread_index:
      return std::iota(result(instruction).begin(), result(instruction).end(),
                       index_in_block_ * kLanes);
    case Opcode::block_index: return result(instruction).fill(cluster_.first_block() + rank_);
    case Opcode::constant_base:
    case Opcode::shared_base: return result(instruction).fill(0);
    case Opcode::parameter:
      return result(instruction)
          .fill(grid_.launch.arguments[first_argument()] & mask_of(instruction.results[0].type));
    case Opcode::tensor_map: return result(instruction).fill(first_argument() * sizeof(uint64_t));
    case Opcode::warp_max:
    case Opcode::shuffle: require_whole_warp("a shuffle"); return move_lanes(instruction);
    case Opcode::elect: require_whole_warp("an election"); return move_lanes(instruction);
    case Opcode::split:
    case Opcode::assign:
    case Opcode::peer_address: return move_lanes(instruction);
    case Opcode::warp_barrier:
      require_whole_warp("a barrier");
      return timeline_.synchronize_lanes();
    case Opcode::cluster_arrive: return cluster_.arrive_at_cluster_barrier(timeline_.warp);
    case Opcode::mma:
      require_whole_warp("a product");
      return grid_.tensor_core->mma(instruction, registers_);
    case Opcode::wgmma:
    case Opcode::wgmma_fence:
    case Opcode::commit_wgmmas:
    case Opcode::wait_for_wgmmas: return multiply_async(instruction);
    case Opcode::read_ticket:
    case Opcode::poll:
    case Opcode::load_global:
    case Opcode::load_streamed:
    case Opcode::load_shared:
    case Opcode::load_constant: return load(instruction);
    case Opcode::post:
    case Opcode::store_global:
    case Opcode::store_shared: return store(instruction);
    case Opcode::load_matrices:
    case Opcode::load_transposed_matrices: return load_matrices(instruction);
    case Opcode::copy_element:
    case Opcode::copy_vector: return start_copies(instruction);
    case Opcode::commit_copies: return copies_.commit();
    case Opcode::wait_for_copies:
      return copies_.wait(read(instruction, 0, 0), timeline_, block_.shared);
    case Opcode::take_ticket: return take_ticket(instruction);
    case Opcode::publish_shared:
      for_active_lanes([&](size_t lane) { block_.shared.fence_proxy(accessor(lane)); });
      // Later writes must have a later time than the fence.
      ++timeline_.now;
      return;
    case Opcode::init_mbarrier:
    case Opcode::publish_mbarriers:
    case Opcode::expect_bytes:
    case Opcode::arrive:
    case Opcode::send_to_peer:
    case Opcode::load_tile:
    case Opcode::load_tile_to_all:
    case Opcode::load_far_tile:
    case Opcode::store_far_tile:
    case Opcode::store_tile:
    case Opcode::commit_tiles:
    case Opcode::wait_for_tiles:
      return for_active_lanes([&](size_t lane) { execute_in_lane(instruction, lane); });
    default: return compute(instruction);
  }
}

void Warp::compute(const Instruction& instruction) {
  Sources sources{};
  for (size_t i = 0; i < instruction.operands.size(); ++i) {
    const Operand& operand = instruction.operands[i];
    if (operand.is_constant) constants_[i].fill(operand.payload);
    sources[i] = operand.is_constant ? &constants_[i] : &registers_[operand];
  }
  evaluate(instruction, sources, result(instruction));
}

void Warp::move_lanes(const Instruction& instruction) {
  const auto fill = [&](Lanes& lanes, const auto& value_in) {
    for (size_t lane = 0; lane < kWarpSize; ++lane) lanes[lane] = value_in(lane);
  };
  const auto first = [&](size_t lane) { return read(instruction, 0, lane); };
  const auto second = [&](size_t lane) { return read(instruction, 1, lane); };
  switch (instruction.opcode) {
    case Opcode::elect:
      return fill(result(instruction), [](size_t lane) { return lane == 0 ? 1U : 0U; });
    case Opcode::warp_max: {
      uint64_t largest = 0;
      for (size_t lane = 0; lane < kWarpSize; ++lane)
        largest = std::max(largest, read(instruction, 0, lane));
      return registers_[instruction.results[0]].fill(largest);
    }
    case Opcode::shuffle:
      return fill(result(instruction), [&](size_t lane) { return first(second(lane) % kLanes); });
    case Opcode::peer_address:
      return fill(result(instruction),
                  [&](size_t lane) { return Cluster::address_in(second(lane), first(lane)); });
    case Opcode::assign:
      return fill(registers_[instruction.operands[0]], [&, active = masks_.back()](size_t lane) {
        return (active >> lane & 1) != 0 ? second(lane) : first(lane);
      });
    default:
      const Type half = instruction.results[0].type;
      fill(result(instruction, 0), [&](size_t lane) { return first(lane) & mask_of(half); });
      fill(result(instruction, 1), [&](size_t lane) { return first(lane) >> bits_of(half); });
  }
}

void Warp::multiply_async(const Instruction& instruction) {
  require_warpgroup("a wgmma");
  switch (instruction.opcode) {
    case Opcode::wgmma_fence: return registers_.fence_wgmmas();
    case Opcode::commit_wgmmas: return registers_.commit_wgmmas();
    case Opcode::wait_for_wgmmas:
      return timeline_.known.raise(wgmmas_of(timeline_.warp),
                                   registers_.wait_for_wgmmas(read(instruction, 0, 0)));
    default:
      ++wgmma_count_;
      grid_.tensor_core->wgmma(instruction, index_in_block_ % kWarpgroupWarps, registers_,
                               timeline_, block_.shared);
  }
}

}  // namespace ocblas::ptxgen::sim
