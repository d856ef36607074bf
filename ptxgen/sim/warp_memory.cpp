// Runs the loads, stores and cp.async copies of a warp's threads.

#include <cstring>

#include "ptxgen/sim/warp.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::ptxgen::sim {
namespace {

void read_constants(const Kernel& kernel, uint64_t address, std::span<std::byte> into) {
  const auto constants = std::as_bytes(std::span(kernel.constant_words));
  if (address > constants.size() || into.size() > constants.size() - address) {
    throw Trap(TrapKind::out_of_bounds, format_text("read at offset {} of {} bytes of constants",
                                                    address, constants.size()));
  }
  std::memcpy(into.data(), &constants[address], into.size());
}

/// This has room past a vector's end, so that each element can be moved as eight bytes.
using Storage = std::array<std::byte, kVectorBytes + sizeof(uint64_t)>;

}  // namespace

ByteMask Warp::pack(std::span<const Operand> values, size_t lane, std::span<std::byte> into) const {
  const auto width = static_cast<size_t>(bytes_of(values[0].type));
  Storage storage;
  ByteMask undefined = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const uint64_t bits = registers_.read(values[i], lane);
    std::memcpy(&storage[i * width], &bits, sizeof bits);
    if ((registers_.undefined(values[i]) >> lane & 1) != 0) undefined |= all_of(width) << i * width;
  }
  std::memcpy(into.data(), storage.data(), into.size());
  return undefined;
}

void Warp::load(const Instruction& instruction) {
  const std::vector<Operand>& values = instruction.results;
  const auto width = static_cast<size_t>(bytes_of(values[0].type));
  const uint64_t mask = mask_of(values[0].type);
  Storage storage{};
  const std::span<std::byte> data(storage.data(), width * values.size());
  for_active_lanes([&](size_t lane) {
    const uint64_t address = read(instruction, 0, lane) + static_cast<uint64_t>(instruction.offset);
    check_aligned(address, data.size());
    ByteMask undefined = 0;
    switch (instruction.opcode) {
      case Opcode::read_ticket:
      case Opcode::poll:
      case Opcode::load_streamed:
      case Opcode::load_global: undefined = grid_.load(address, data); break;
      case Opcode::load_shared:
        undefined = block_.shared.read(accessor(lane), address, data);
        break;
      default: read_constants(grid_.kernel, address, data);
    }
    for (size_t i = 0; i < values.size(); ++i) {
      uint64_t bits = 0;
      std::memcpy(&bits, &storage[i * width], sizeof bits);
      registers_[values[i]][lane] = bits & mask;
      if ((undefined >> i * width & all_of(width)) != 0)
        registers_.mark_undefined(values[i], 1U << lane);
    }
  });
}

void Warp::store(const Instruction& instruction) {
  const std::span<const Operand> values = std::span(instruction.operands).subspan(1);
  Storage storage;
  const std::span<std::byte> data(storage.data(),
                                  static_cast<size_t>(bytes_of(values[0].type)) * values.size());
  for_active_lanes([&](size_t lane) {
    const uint64_t address = read(instruction, 0, lane) + static_cast<uint64_t>(instruction.offset);
    check_aligned(address, data.size());
    const ByteMask undefined = pack(values, lane, data);
    if (accesses_global(instruction.opcode)) return grid_.store(address, data, undefined);
    block_.shared.write(accessor(lane), address, data, undefined);
  });
}

void Warp::load_matrices(const Instruction& instruction) {
  require_whole_warp("a load of matrices");
  Rows rows;
  Rows undefined_elements{};
  bool has_undefined = false;
  for_active_lanes([&](size_t lane) {
    const uint64_t address = read(instruction, 0, lane) + static_cast<uint64_t>(instruction.offset);
    check_aligned(address, sizeof rows[lane]);
    ByteMask undefined =
        block_.shared.read(accessor(lane), address, std::as_writable_bytes(std::span(rows[lane])));
    for (size_t i = 0; undefined != 0; ++i, undefined >>= 2) {
      undefined_elements[lane][i] = undefined & 3;
      has_undefined = true;
    }
  });
  const bool is_transposed = instruction.opcode == Opcode::load_transposed_matrices;
  for (size_t i = 0; i < instruction.results.size(); ++i) {
    if (has_undefined) {
      const Operand& fragment = instruction.results[i];
      registers_[fragment] = distribute(undefined_elements, i, is_transposed);
      registers_.mark_undefined(fragment, registers_.lanes_where(fragment));
    }
    result(instruction, i) = distribute(rows, i, is_transposed);
  }
}

void Warp::start_copies(const Instruction& instruction) {
  for_active_lanes([&](size_t lane) {
    const uint64_t source = read(instruction, 1, lane);
    const uint64_t valid = read(instruction, 3, lane);
    Copies::Copy copy{accessor(lane).thread, read(instruction, 0, lane),
                      read(instruction, 2, lane)};
    check_aligned(copy.address | source, copy.size);
    if (valid > copy.size) throw Trap(TrapKind::out_of_bounds, "a copy reads more than it writes");
    if (valid > 0) copy.undefined = grid_.load(source, {copy.bytes.data(), valid});
    copies_.start(copy, timeline_, block_.shared);
  });
}

void Warp::take_ticket(const Instruction& instruction) {
  for_active_lanes([&](size_t lane) {
    const uint64_t address = read(instruction, 0, lane);
    uint32_t ticket = 0;
    grid_.global.read(address, &ticket, sizeof ticket, false);
    const uint32_t next = ticket >= read(instruction, 1, lane) ? 0 : ticket + 1;
    grid_.global.write(address, &next, sizeof next, false);
    result(instruction)[lane] = ticket;
  });
}

}  // namespace ocblas::ptxgen::sim
