// Runs a warp's mbarrier instructions, its sends to other blocks, and its TMA loads and stores.
// Bytes move as soon as their instruction issues. Shared memory then traps any access that could
// tell the difference on a GPU.

#include "ptxgen/sim/descriptor.hpp"
#include "ptxgen/sim/warp.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::ptxgen::sim {
namespace {

constexpr size_t kRowBytes = TensorBox::kRowBytes;

}  // namespace

bool Warp::try_pass_mbarrier(const Instruction& instruction) {
  std::optional<std::pair<uint64_t, uint64_t>> last;
  bool has_passed = true;
  for_active_lanes([&](size_t lane) {
    const std::pair wait{read(instruction, 0, lane), read(instruction, 1, lane)};
    if (!has_passed || wait == last) return;
    last = wait;
    awaited_mbarrier_ = wait.first;
    has_passed = cluster_.mbarrier(accessor(lane), rank_, wait.first)
                     .try_wait(timeline_, static_cast<uint32_t>(wait.second));
  });
  return has_passed;
}

void Warp::execute_in_lane(const Instruction& instruction, size_t lane) {
  const Accessor by = accessor(lane);
  const auto operand = [&](size_t position) {
    return static_cast<uint32_t>(read(instruction, position, lane));
  };
  switch (instruction.opcode) {
    case Opcode::init_mbarrier: return cluster_.init_mbarrier(by, operand(0), operand(1));
    case Opcode::publish_mbarriers:
      for (auto& [offset, mbarrier] : block_.mbarriers) mbarrier.fence(by.thread);
      return;
    case Opcode::expect_bytes:
      return cluster_.mbarrier(by, rank_, operand(0)).arrive(timeline_, operand(1), false);
    case Opcode::arrive: {
      const uint32_t peer = cluster_.rank_of(operand(0), rank_);
      return cluster_.mbarrier(by, peer, Cluster::offset_of(operand(0)))
          .arrive(timeline_, 0, peer != rank_);
    }
    case Opcode::send_to_peer: return send_to_peer(instruction, lane);
    case Opcode::store_far_tile:
    case Opcode::store_tile: return store_tile(instruction, lane);
    case Opcode::commit_tiles: ++committed_tile_groups_[lane]; return;
    case Opcode::wait_for_tiles: return wait_for_tiles(operand(0), lane);
    default: return load_tile(instruction, lane);
  }
}

void Warp::send_to_peer(const Instruction& instruction, size_t lane) {
  const std::span<const Operand> words =
      std::span(instruction.operands).subspan(1, instruction.operands.size() - 2);
  const uint64_t address = read(instruction, 0, lane);
  const uint64_t signal = registers_.read(instruction.operands.back(), lane);
  const uint32_t peer = cluster_.rank_of(address, rank_);
  if (cluster_.rank_of(signal, rank_) != peer)
    throw Trap(TrapKind::invalid_operand, "bytes and their mbarrier lie in different blocks");
  Mbarrier& mbarrier = cluster_.mbarrier(accessor(lane), peer, Cluster::offset_of(signal));
  std::array<std::byte, kVectorBytes> storage;
  const std::span<std::byte> data(storage.data(), 4 * words.size());
  if (address % data.size() != 0)
    throw Trap(TrapKind::misaligned,
               format_text("{} bytes are sent to {:#x}", data.size(), address));
  const ByteMask undefined = pack(words, lane, data);
  const Phase phase = mbarrier.receive(timeline_, static_cast<uint32_t>(data.size()));
  cluster_.block(peer).shared.write_async(accessor(lane), phase, Cluster::offset_of(address), data,
                                          undefined);
}

// The simulator's address of a tensor map is its offset among the launch's arguments.
TensorBox Warp::box_at(const Instruction& instruction, size_t map_position, size_t lane) const {
  const std::span<const uint64_t> arguments = grid_.launch.arguments;
  const uint64_t first = read(instruction, map_position, lane) / sizeof(uint64_t);
  if (first + kTensorMapWords > arguments.size())
    throw Trap(TrapKind::invalid_operand, "a tensor map is not among the kernel's parameters");
  check_aligned(read(instruction, 0, lane), kRowBytes);
  const auto index = [&](size_t axis) {
    return static_cast<int32_t>(read(instruction, map_position + 1 + axis, lane));
  };
  const bool is_far =
      instruction.opcode == Opcode::load_far_tile || instruction.opcode == Opcode::store_far_tile;
  return {arguments.subspan(first).first<kTensorMapWords>(),
          {index(0), index(1), index(2)},
          is_far ? std::optional(index(3)) : std::nullopt};
}

void Warp::load_tile(const Instruction& instruction, size_t lane) {
  const Accessor by = accessor(lane);
  const TensorBox box = box_at(instruction, 2, lane);
  const uint64_t start = read(instruction, 0, lane);
  const uint64_t receivers = instruction.opcode == Opcode::load_tile_to_all
                                 ? read(instruction, 6, lane)
                                 : uint64_t{1} << cluster_.rank_of(start, rank_);
  if (receivers == 0 || receivers >> cluster_.blocks() != 0) {
    throw Trap(TrapKind::out_of_bounds,
               format_text("a multicast has the mask {:#x} in a cluster of {} blocks", receivers,
                           cluster_.blocks()));
  }
  for (uint32_t peer = 0; peer < cluster_.blocks(); ++peer) {
    if ((receivers >> peer & 1) == 0) continue;
    const Phase phase = cluster_.mbarrier(by, peer, Cluster::offset_of(read(instruction, 1, lane)))
                            .receive(timeline_, static_cast<uint32_t>(box.rows() * kRowBytes));
    for (size_t row = 0; row < box.rows(); ++row) {
      std::array<std::byte, kRowBytes> bytes{};
      const auto [address, offset, count] = box.inside(row);
      if (count > 0)
        grid_.global.read(address, &bytes[offset], count, grid_.launch.host_memory_allowed);
      box.convert(bytes);
      for (size_t i = 0; i < kRowBytes; i += kVectorBytes) {
        const bool is_inside = i >= offset && i < offset + count;
        cluster_.block(peer).shared.write_async(
            by, phase, swizzled(Cluster::offset_of(start) + row * kRowBytes + i, kRowBytes),
            {&bytes[i], kVectorBytes},
            is_inside ? grid_.undefined.load(address + i - offset, kVectorBytes) : 0);
      }
    }
  }
}

// Like the hardware, this writes whole vectors even where a row of the tensor ends inside one.
void Warp::store_tile(const Instruction& instruction, size_t lane) {
  const TensorBox box = box_at(instruction, 1, lane);
  for (const size_t position : {2U, 3U, 4U}) {
    if (static_cast<int32_t>(read(instruction, position, lane)) < 0)
      throw Trap(TrapKind::out_of_bounds, "a TMA store starts at a negative index");
  }
  const uint32_t number = ++tile_store_count_;
  tile_stores_.push_back({number, lane, committed_tile_groups_[lane] + 1});
  const uint64_t start = read(instruction, 0, lane);
  for (size_t row = 0; row < box.rows(); ++row) {
    const TensorBox::Span inside = box.inside(row);
    for (size_t i = 0; i < kRowBytes; i += kVectorBytes) {
      std::array<std::byte, kVectorBytes> bytes;
      const ByteMask undefined =
          block_.shared.read_async(accessor(lane), AsyncReader::tile_store, number,
                                   swizzled(start + row * kRowBytes + i, kRowBytes), bytes);
      if (i < inside.bytes) grid_.store(inside.address + i, bytes, undefined);
    }
  }
}

void Warp::wait_for_tiles(uint64_t pending, size_t lane) {
  const auto has_finished = [&](const TileStore& store) {
    return store.lane == lane && store.group + pending <= committed_tile_groups_[lane];
  };
  if (std::erase_if(tile_stores_, has_finished) == 0) return;
  timeline_.finished_stores =
      tile_stores_.empty() ? tile_store_count_ : tile_stores_.front().number - 1;
  timeline_.storing_thread = accessor(lane).thread;
}

}  // namespace ocblas::ptxgen::sim
