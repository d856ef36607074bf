#include "ptxgen/sim/simulator.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "ptxgen/float_environment.hpp"
#include "ptxgen/ir/error.hpp"
#include "ptxgen/ir/verifier.hpp"
#include "ptxgen/sim/arithmetic.hpp"
#include "ptxgen/sim/cluster.hpp"
#include "ptxgen/sim/copies.hpp"
#include "ptxgen/sim/matrices.hpp"
#include "ptxgen/sim/trap.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::ptxgen::sim {
namespace {

struct Block {
  const Kernel& kernel;
  const Launch& launch;
  GlobalMemory& global;
  Cluster& cluster;
  uint32_t index;

  uint32_t rank() const { return index % static_cast<uint32_t>(kernel.cluster_blocks); }
  SharedMemory& shared() const { return cluster.shared(rank()); }
};

void read_constants(const Kernel& kernel, uint64_t address, std::span<std::byte> into) {
  const auto constants = std::as_bytes(std::span(kernel.constant_words));
  if (address > constants.size() || into.size() > constants.size() - address) {
    throw Trap(TrapKind::out_of_bounds, format_text("read at offset {} of {} bytes of constants",
                                                    address, constants.size()));
  }
  std::memcpy(into.data(), &constants[address], into.size());
}

void check_aligned(uint64_t address, size_t bytes) {
  if (address % bytes == 0) return;
  throw Trap(TrapKind::misaligned,
             format_text("misaligned access of {} bytes at {:#x}", bytes, address));
}

class Warp {
 public:
  Warp(const Kernel& kernel, int first_thread)
      : first_thread_(first_thread),
        all_lanes_(~0U >> (kWarpSize - std::min(kWarpSize, kernel.block_threads - first_thread))),
        registers_(kernel.registers) {}

  void restart() {
    next_ = 0;
    copies_ = {};
    masks_.assign(1, all_lanes_);
  }

  /// Runs past the next meeting and gives its position, or to the end and gives the body's size.
  size_t run(Block& block) {
    const std::vector<Instruction>& body = block.kernel.body;
    while (next_ < body.size()) {
      const Instruction& instruction = body[next_++];
      if (opens_scope(instruction.opcode) || closes_scope(instruction.opcode)) {
        branch(instruction);
      } else if (masks_.back() == 0) {
        continue;
      } else if (!is_barrier(instruction.opcode)) {
        execute(instruction, block);
      } else if (masks_.back() == all_lanes_) {
        return next_ - 1;
      } else {
        throw Trap(TrapKind::divergent_barrier, "only a part of a warp reached a barrier");
      }
    }
    return body.size();
  }

  uint64_t read(const Operand& operand, size_t lane) const {
    return operand.is_constant ? operand.payload : registers_[operand.payload][lane];
  }

 private:
  Lanes& result(const Instruction& instruction, size_t position = 0) {
    return registers_[instruction.results[position].payload];
  }

  uint32_t lanes_where(const Operand& condition) const {
    uint32_t mask = 0;
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      if (read(condition, lane) != 0) mask |= 1U << lane;
    }
    return mask;
  }

  void branch(const Instruction& instruction) {
    const uint32_t lanes =
        masks_.back() & (instruction.operands.empty() ? ~0U : lanes_where(instruction.operands[0]));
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
  }

  // Inactive lanes compute too. It is harmless, since a value never outlives its scope.
  void execute(const Instruction& instruction, Block& block) {
    switch (instruction.opcode) {
      case Opcode::prefetch:
      case Opcode::publish_mbarriers:
      case Opcode::cluster_arrive:
      case Opcode::wait_for_previous_grid: return;
      case Opcode::thread_index:
        return std::iota(result(instruction).begin(), result(instruction).end(), first_thread_);
      case Opcode::block_index: return result(instruction).fill(block.index);
      case Opcode::constant_base:
      case Opcode::shared_base: return result(instruction).fill(0);
      case Opcode::parameter:
        return result(instruction)
            .fill(block.launch.arguments[static_cast<size_t>(instruction.offset)] &
                  mask_of(instruction.results[0].type));
      case Opcode::split: return split(instruction);
      case Opcode::assign: return assign(instruction);
      case Opcode::warp_barrier: return require_whole_warp("a barrier");
      case Opcode::shuffle: return shuffle(instruction);
      case Opcode::mma: return mma(instruction);
      case Opcode::load_matrices:
      case Opcode::load_transposed_matrices: return load_matrices(instruction, block);
      case Opcode::copy_element:
      case Opcode::copy_vector: return start_copies(instruction, block);
      case Opcode::commit_copies: return copies_.commit();
      case Opcode::wait_for_copies:
        return copies_.wait(instruction.operands[0].payload, block.shared());
      case Opcode::peer_address: return peer_address(instruction);
      case Opcode::take_ticket: return take_ticket(instruction, block);
      case Opcode::init_mbarrier:
      case Opcode::expect_bytes:
      case Opcode::send_to_peer: return signal(instruction, block);
      case Opcode::load_global:
      case Opcode::load_shared:
      case Opcode::load_constant:
      case Opcode::store_global:
      case Opcode::store_shared: return access(instruction, block);
      default: return compute(instruction);
    }
  }

  void compute(const Instruction& instruction) {
    Sources sources{};
    for (size_t i = 0; i < instruction.operands.size(); ++i) {
      const Operand& operand = instruction.operands[i];
      if (operand.is_constant) constants_[i].fill(operand.payload);
      sources[i] = operand.is_constant ? &constants_[i] : &registers_[operand.payload];
    }
    evaluate(instruction, sources, result(instruction));
  }

  void split(const Instruction& instruction) {
    const Type half = instruction.results[0].type;
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      const uint64_t whole = read(instruction.operands[0], lane);
      result(instruction, 0)[lane] = whole & mask_of(half);
      result(instruction, 1)[lane] = whole >> bits_of(half);
    }
  }

  bool is_active(size_t lane) const { return (masks_.back() >> lane & 1) != 0; }

  void assign(const Instruction& instruction) {
    Lanes& target = registers_[instruction.operands[0].payload];
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      if (is_active(lane)) target[lane] = read(instruction.operands[1], lane);
    }
  }

  void require_whole_warp(std::string_view what) const {
    if (masks_.back() != all_lanes_ || all_lanes_ != ~0U)
      throw Trap(TrapKind::divergent_barrier,
                 format_text("only a part of a warp reached {}", what));
  }

  void mma(const Instruction& instruction) {
    require_whole_warp("a product");
    std::vector<const Lanes*> operands;
    std::vector<Lanes*> results;
    operands.reserve(instruction.operands.size());
    results.reserve(instruction.results.size());
    for (const Operand& operand : instruction.operands)
      operands.push_back(&registers_[operand.payload]);
    for (const Operand& operand : instruction.results)
      results.push_back(&registers_[operand.payload]);
    multiply(kMmas[static_cast<size_t>(instruction.offset)], operands, results);
  }

  void load_matrices(const Instruction& instruction, const Block& block) {
    require_whole_warp("a load of matrices");
    Rows rows;
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      const uint64_t address =
          read(instruction.operands[0], lane) + static_cast<uint64_t>(instruction.offset);
      check_aligned(address, sizeof rows[lane]);
      block.shared().read(first_thread_ + static_cast<int>(lane), address,
                          std::as_writable_bytes(std::span(rows[lane])));
    }
    for (size_t i = 0; i < instruction.results.size(); ++i)
      result(instruction, i) =
          distribute(rows, i, instruction.opcode == Opcode::load_transposed_matrices);
  }

  void start_copies(const Instruction& instruction, const Block& block) {
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      if (!is_active(lane)) continue;
      const auto operand = [&](size_t position) {
        return read(instruction.operands[position], lane);
      };
      Copies::Copy copy{first_thread_ + static_cast<int>(lane), operand(0), operand(2)};
      check_aligned(copy.address | operand(1), copy.size);
      if (operand(3) > copy.size)
        throw Trap(TrapKind::out_of_bounds, "a copy reads more than it writes");
      if (operand(3) > 0)
        block.global.read(operand(1), copy.bytes.data(), operand(3),
                          block.launch.host_memory_allowed);
      copies_.start(copy, block.shared());
    }
  }

  void shuffle(const Instruction& instruction) {
    require_whole_warp("a shuffle");
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      result(instruction)[lane] =
          read(instruction.operands[0], read(instruction.operands[1], lane) % kWarpSize);
    }
  }

  void peer_address(const Instruction& instruction) {
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      result(instruction)[lane] = Cluster::address_in(read(instruction.operands[1], lane),
                                                      read(instruction.operands[0], lane));
    }
  }

  void signal(const Instruction& instruction, const Block& block) {
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      if (!is_active(lane)) continue;
      std::vector<uint32_t> x;
      x.reserve(instruction.operands.size());
      for (const Operand& operand : instruction.operands)
        x.push_back(static_cast<uint32_t>(read(operand, lane)));
      if (instruction.opcode == Opcode::init_mbarrier) {
        block.cluster.init_mbarrier(block.rank(), x[0], x[1]);
      } else if (instruction.opcode == Opcode::expect_bytes) {
        block.cluster.expect_bytes(block.rank(), x[0], x[1]);
      } else {
        block.cluster.send(x[0], std::as_bytes(std::span(x).subspan(1, x.size() - 2)), x.back());
      }
    }
  }

  void take_ticket(const Instruction& instruction, const Block& block) {
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      if (!is_active(lane)) continue;
      const uint64_t address = read(instruction.operands[0], lane);
      uint32_t ticket = 0;
      block.global.read(address, &ticket, sizeof ticket, false);
      const uint32_t next = ticket >= read(instruction.operands[1], lane) ? 0 : ticket + 1;
      block.global.write(address, &next, sizeof next, false);
      result(instruction)[lane] = ticket;
    }
  }

  void access(const Instruction& instruction, Block& block) {
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      if (!is_active(lane)) continue;
      const int thread = first_thread_ + static_cast<int>(lane);
      try {
        access_in_lane(instruction, block, lane, thread);
      } catch (const Trap& trap) {
        throw Trap(trap.kind(), format_text("thread {}: {}", thread, trap.what()));
      }
    }
  }

  void access_in_lane(const Instruction& instruction, Block& block, size_t lane, int thread) {
    const bool loads = !instruction.results.empty();
    const std::span<const Operand> values =
        loads ? std::span(instruction.results) : std::span(instruction.operands).subspan(1);
    const auto width = static_cast<size_t>(bytes_of(values[0].type));
    std::array<std::byte, 16> storage{};
    const std::span<std::byte> data(storage.data(), width * values.size());
    const uint64_t address =
        read(instruction.operands[0], lane) + static_cast<uint64_t>(instruction.offset);
    check_aligned(address, data.size());

    for (size_t i = 0; !loads && i < values.size(); ++i) {
      const uint64_t bits = read(values[i], lane);
      std::memcpy(&data[i * width], &bits, width);
    }
    const bool host = block.launch.host_memory_allowed;
    switch (instruction.opcode) {
      case Opcode::load_global: block.global.read(address, data.data(), data.size(), host); break;
      case Opcode::store_global: block.global.write(address, data.data(), data.size(), host); break;
      case Opcode::load_shared: block.shared().read(thread, address, data); break;
      case Opcode::load_constant: read_constants(block.kernel, address, data); break;
      default: block.shared().write(thread, address, data);
    }
    for (size_t i = 0; loads && i < values.size(); ++i) {
      uint64_t bits = 0;
      std::memcpy(&bits, &data[i * width], width);
      result(instruction, i)[lane] = bits;
    }
  }

  int first_thread_;
  uint32_t all_lanes_;
  std::vector<Lanes> registers_;
  std::array<Lanes, 3> constants_{};
  Copies copies_;
  size_t next_ = 0;
  std::vector<uint32_t> masks_;  ///< the active lanes at each level of nesting
  std::vector<size_t> scope_starts_;
};

/// Runs to the cluster's next meeting, or to the end, and gives the position.
size_t run_block(Block block, std::span<Warp> warps) {
  const std::vector<Instruction>& body = block.kernel.body;
  for (;;) {
    const size_t stop = warps[0].run(block);
    for (Warp& warp : warps.subspan(1)) {
      if (warp.run(block) != stop) {
        throw Trap(TrapKind::divergent_barrier, "the warps did not all reach the same barrier");
      }
    }
    if (stop == body.size() || body[stop].opcode != Opcode::barrier) return stop;
    block.shared().pass_barrier();
  }
}

/// `block` is the cluster's first, and is left as the one that trapped.
void run_cluster(Block& block, std::span<std::vector<Warp>> blocks) {
  const std::vector<Instruction>& body = block.kernel.body;
  Cluster& cluster = block.cluster;
  const uint32_t first = block.index;
  for (size_t stop = 0; stop != body.size();) {
    for (uint32_t rank = 0; rank < blocks.size(); ++rank) {
      block.index = first + rank;
      const size_t reached = run_block(block, blocks[rank]);
      if (rank > 0 && reached != stop) {
        throw Trap(TrapKind::divergent_barrier, "the blocks did not all reach the same barrier");
      }
      stop = reached;
    }
    if (stop != body.size() && body[stop].opcode == Opcode::cluster_wait) cluster.meet();
    if (stop != body.size() && body[stop].opcode == Opcode::wait_for_mbarrier)
      cluster.deliver(static_cast<uint32_t>(blocks[0][0].read(body[stop].operands[0], 0)));
  }
  cluster.end();
}

}  // namespace

void simulate(const Kernel& kernel, const Launch& launch, GlobalMemory& memory) {
  if (launch.arguments.size() != kernel.parameters.size()) {
    throw InvalidIr(format_text("{} takes {} arguments, not {}", kernel.name,
                                kernel.parameters.size(), launch.arguments.size()));
  }
  if (std::ranges::any_of(kernel.body, [](const Instruction& x) {
        return x.opcode == Opcode::arrive || (features_of(x) & kWgmma) != 0;
      }))
    throw InvalidIr(format_text("{} needs a GPU: the simulator has no warpgroups", kernel.name));
  const DefaultFloatEnvironment environment;
  std::vector<Warp> warps;
  for (int first = 0; first < kernel.block_threads; first += kWarpSize) {
    warps.emplace_back(kernel, first);
  }
  std::vector<std::vector<Warp>> blocks(static_cast<size_t>(kernel.cluster_blocks), warps);
  for (uint32_t i = 0; i < launch.blocks; i += static_cast<uint32_t>(blocks.size())) {
    for (std::vector<Warp>& own : blocks) std::ranges::for_each(own, &Warp::restart);
    Cluster cluster(blocks.size(), kernel.shared_bytes);
    Block block{kernel, launch, memory, cluster, launch.first_block + i};
    try {
      run_cluster(block, blocks);
    } catch (const Trap& trap) {
      throw Trap(trap.kind(),
                 format_text("{}, block {}: {}", kernel.name, block.index, trap.what()));
    }
  }
}

}  // namespace ocblas::ptxgen::sim
