// Gathers the operands of mma and wgmma for the adder, and spreads its results over the lanes.

#include "ptxgen/sim/matrices.hpp"

#include <bit>
#include <cmath>
#include <cstring>

#include "ptxgen/sim/descriptor.hpp"
#include "ptxgen/sim/trap.hpp"

namespace ocblas::ptxgen::sim {
namespace {

using Operands = std::span<const Operand>;

/// One wgmma takes so many bytes of each line.
constexpr size_t kWgmmaLineBytes = 32;

// These give the place of a lane's accumulator number i.
size_t row_of(size_t i, size_t lane) { return i / 2 % 2 * 8 + lane / 4; }
size_t column_of(size_t i, size_t lane) { return i / 4 * 8 + lane % 4 * 2 + i % 2; }

/// Four lanes share a line. The registers go through the groups of eight lines, and then along k.
void gather_fragments(const Mma& shape, Operands fragments, size_t lines, Registers& registers,
                      Factor& factor, std::span<bool> undefined_lines) {
  const auto packed = static_cast<size_t>(shape.packed());
  const size_t width = 32 / packed;
  factor.lines = lines;
  factor.depth = static_cast<size_t>(shape.k);
  std::fill_n(undefined_lines.begin(), lines, false);
  for (size_t i = 0; i < fragments.size(); ++i) {
    const Lanes& words = registers[fragments[i]];
    const LaneMask undefined = registers.undefined(fragments[i]);
    const size_t first_line = i * 8 % lines;
    const size_t first_word = i * 8 / lines * 4;
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      const size_t line = first_line + lane / 4;
      if ((undefined >> lane & 1) != 0) undefined_lines[line] = true;
      for (size_t part = 0; part < packed; ++part) {
        factor.bits[((first_word + lane % 4) * packed + part) * lines + line] =
            static_cast<uint32_t>(words[lane] >> width * part & ((uint64_t{1} << width) - 1));
      }
    }
  }
}

/// f64 does not pass through the adder. Its products are added in order by fused multiply-adds.
void multiply_f64(const Mma& shape, Operands a, Operands b, Operands in, Operands out,
                  Registers& registers) {
  const auto groups = static_cast<size_t>(shape.m / 8);
  for (size_t i = 0; i < out.size(); ++i) {
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      LaneMask undefined = 0;
      const auto element = [&](const Operand& fragment, size_t its_lane) {
        undefined |= registers.undefined(fragment) >> its_lane & 1;
        return std::bit_cast<double>(registers[fragment][its_lane]);
      };
      double total = element(in[i], lane);
      for (size_t k = 0; k < static_cast<size_t>(shape.k); ++k) {
        total = std::fma(element(a[k / 4 * groups + i / 2], lane / 4 * 4 + k % 4),
                         element(b[k / 4], column_of(i, lane) * 4 + k % 4), total);
      }
      registers[out[i]][lane] = std::bit_cast<uint64_t>(total);
      registers.mark_undefined(out[i], undefined << lane);
    }
  }
}

Descriptor descriptor_in(const Operand& operand, const Registers& registers) {
  const uint64_t bits = registers.read(operand, 0);
  for (size_t lane = 1; lane < kWarpSize; ++lane) {
    if (registers.read(operand, lane) != bits)
      throw Trap(TrapKind::invalid_operand, "the lanes of a wgmma have different descriptors");
  }
  if (Descriptor::has_base_offset(bits))
    throw Trap(TrapKind::invalid_operand, "the simulator takes no descriptor with a base offset");
  return Descriptor(bits);
}

/// Reads the lines of a wgmma's operand from shared memory.
struct SharedOperand {
  template <class Element>
  void gather(Factor& factor, std::span<bool> undefined_lines) const {
    std::array<Element, kVectorBytes / sizeof(Element)> elements;
    const auto read = [&](uint64_t address) {
      return shared.read_async(by, AsyncReader::wgmma, group, address,
                               std::as_writable_bytes(std::span(elements)));
    };
    factor.lines = lines;
    factor.depth = kWgmmaLineBytes / sizeof(Element);
    std::fill_n(undefined_lines.begin(), lines, false);
    for (size_t line = 0; line < lines && !is_transposed; ++line) {
      for (size_t k = 0; k < factor.depth; k += elements.size()) {
        if (read(descriptor.along_k(first_line + line, k / elements.size())) != 0)
          undefined_lines[line] = true;
        for (size_t i = 0; i < elements.size(); ++i)
          factor.bits[(k + i) * lines + line] = elements[i];
      }
    }
    for (size_t line = 0; line < lines && is_transposed; line += elements.size()) {
      for (size_t k = 0; k < factor.depth; ++k) {
        ByteMask undefined = read(descriptor.across_k((first_line + line) / elements.size(), k));
        std::ranges::copy(elements, &factor.bits[k * lines + line]);
        for (size_t i = line; undefined != 0; ++i, undefined >>= sizeof(Element))
          undefined_lines[i] = undefined_lines[i] || (undefined & all_of(sizeof(Element))) != 0;
      }
    }
  }

  void gather(MmaType type, Factor& factor, std::span<bool> undefined_lines) const {
    if (bytes_of(type) == 1) return gather<uint8_t>(factor, undefined_lines);
    if (bytes_of(type) == 2) return gather<uint16_t>(factor, undefined_lines);
    gather<uint32_t>(factor, undefined_lines);
  }

  SharedMemory& shared;
  const Accessor& by;
  uint32_t group;
  Descriptor descriptor;
  bool is_transposed;
  size_t first_line;
  size_t lines;
};

}  // namespace

void TensorCore::accumulate(MmaType type, MmaType b_type, Operands in, Operands out,
                            Registers& registers) {
  const size_t columns = b_.lines;
  for (size_t i = 0; i < in.size(); ++i) {
    const Lanes& bits = registers[in[i]];
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      accumulators_[row_of(i, lane) * columns + column_of(i, lane)] =
          std::bit_cast<float>(static_cast<uint32_t>(bits[lane]));
    }
  }
  if (accumulator_type_of(type) == Type::s32) {
    multiply_add_integers(a_, type, b_, b_type, accumulators_);
  } else {
    a_.decode(format_of(type));
    b_.decode(format_of(b_type));
    multiply_add(adder_of(sm_, type), a_, b_, accumulators_);
  }
  const bool has_undefined = std::memchr(undefined_rows_.data(), 1, a_.lines) != nullptr ||
                             std::memchr(undefined_columns_.data(), 1, columns) != nullptr;
  for (size_t i = 0; i < out.size(); ++i) {
    Lanes& bits = registers[out[i]];
    for (size_t lane = 0; lane < kWarpSize; ++lane) {
      bits[lane] =
          std::bit_cast<uint32_t>(accumulators_[row_of(i, lane) * columns + column_of(i, lane)]);
    }
    LaneMask undefined = registers.undefined(in[i]);
    for (size_t lane = 0; has_undefined && lane < kWarpSize; ++lane) {
      if (undefined_rows_[row_of(i, lane)] || undefined_columns_[column_of(i, lane)])
        undefined |= 1U << lane;
    }
    registers.mark_undefined(out[i], undefined);
  }
}

void TensorCore::mma(const Instruction& instruction, Registers& registers) {
  const Mma& shape = kMmas[static_cast<size_t>(instruction.offset)];
  const Operands operands = instruction.operands;
  const Operands a = operands.first(static_cast<size_t>(shape.a_registers()));
  const Operands b = operands.subspan(a.size(), static_cast<size_t>(shape.b_registers()));
  const Operands in = operands.last(instruction.results.size());
  if (shape.factor == MmaType::f64)
    return multiply_f64(shape, a, b, in, instruction.results, registers);
  gather_fragments(shape, a, static_cast<size_t>(shape.m), registers, a_, undefined_rows_);
  gather_fragments(shape, b, 8, registers, b_, undefined_columns_);
  accumulate(shape.factor, shape.b_factor, in, instruction.results, registers);
}

// The result is worked out at once. That is safe, since any use of the accumulators or any write to
// the operands traps until the wgmma has been waited for.
void TensorCore::wgmma(const Instruction& instruction, uint32_t warp_in_group, Registers& registers,
                       const Timeline& timeline, SharedMemory& shared) {
  const Wgmma form = Wgmma::from_bits(instruction.offset);
  const Operands operands = instruction.operands;
  const Operands a = operands.first(form.a_operands());
  const Operands accumulators = operands.subspan(a.size() + 1);
  const Accessor by{timeline, Accessor::kWholeWarp};
  const uint32_t group = registers.start_wgmma(accumulators);
  const auto operand = [&](size_t position, bool is_transposed, size_t first, size_t lines) {
    return SharedOperand{shared,        by,    group, descriptor_in(operands[position], registers),
                         is_transposed, first, lines};
  };
  if (form.has_a_in_registers) {
    registers.lend_to_wgmma(a);
    gather_fragments(
        {form.factor, 16, static_cast<int>(kWgmmaLineBytes) / bytes_of(form.factor), 0}, a, 16,
        registers, a_, undefined_rows_);
  } else {
    operand(0, form.is_a_transposed, size_t{16} * warp_in_group, 16)
        .gather(form.factor, a_, undefined_rows_);
  }
  operand(a.size(), form.is_b_transposed, 0, 2 * accumulators.size())
      .gather(form.factor, b_, undefined_columns_);
  if (form.starts_from_zero) {
    for (const Operand& accumulator : accumulators) registers.clear(accumulator);
  }
  accumulate(form.factor, form.b_factor, accumulators, accumulators, registers);
}

Lanes distribute(const Rows& rows, size_t matrix, bool is_transposed) {
  const auto at = [&](size_t row, size_t column) -> uint64_t {
    return is_transposed ? rows[8 * matrix + column][row] : rows[8 * matrix + row][column];
  };
  Lanes lanes;
  for (size_t lane = 0; lane < kWarpSize; ++lane)
    lanes[lane] = at(lane / 4, lane % 4 * 2) | at(lane / 4, lane % 4 * 2 + 1) << 16;
  return lanes;
}

}  // namespace ocblas::ptxgen::sim
