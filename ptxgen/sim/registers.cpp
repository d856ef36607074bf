// Follows undefined values and wgmma's accumulators through a warp's registers.

#include "ptxgen/sim/registers.hpp"

#include <algorithm>

#include "ptxgen/sim/trap.hpp"

namespace ocblas::ptxgen::sim {

void Registers::restart() {
  std::ranges::fill(states_, State{});
  fences_ = committed_ = finished_ = last_group_ = 0;
}

LaneMask Registers::lanes_where(const Operand& condition) const {
  LaneMask mask = 0;
  for (size_t lane = 0; lane < kWarpSize; ++lane)
    mask |= (read(condition, lane) != 0 ? 1U : 0U) << lane;
  return mask;
}

void Registers::touch(const Operand& x) {
  if (x.is_constant) return;
  State& state = states_[x.payload];
  if (state.group > finished_) {
    throw Trap(TrapKind::accumulator_in_flight,
               "an accumulator is touched before its wgmma has been waited for");
  }
  state.fences_at_use = fences_;
}

LaneMask Registers::undefined_results(const Instruction& instruction) const {
  const std::vector<Operand>& in = instruction.operands;
  LaneMask lanes = 0;
  switch (instruction.opcode) {
    // The product marks its own results, by their rows and columns.
    case Opcode::mma: return 0;
    case Opcode::select:
      if (undefined(in[0]) != undefined(in[1])) lanes = lanes_where(in[2]);
      return undefined(in[2]) | (undefined(in[0]) & lanes) | (undefined(in[1]) & ~lanes);
    case Opcode::shuffle:
      for (size_t lane = 0; lane < kWarpSize; ++lane)
        lanes |= (undefined(in[0]) >> read(in[1], lane) % kWarpSize & 1) << lane;
      return lanes | undefined(in[1]);
    default:
      for (const Operand& operand : in) lanes |= undefined(operand);
      return lanes;
  }
}

void Registers::track(const Instruction& instruction, LaneMask active) {
  for (const Operand& operand : instruction.operands) touch(operand);
  if (instruction.opcode == Opcode::assign) {
    LaneMask& target = states_[instruction.operands[0].payload].undefined;
    target = (target & ~active) | (undefined(instruction.operands[1]) & active);
    return;
  }
  const LaneMask lanes = undefined_results(instruction);
  for (const Operand& result : instruction.results) {
    touch(result);
    states_[result.payload].undefined = lanes;
  }
}

// Only wgmmas of one shape may follow each other on an accumulator with no fence between them.
uint32_t Registers::start_wgmma(std::span<const Operand> accumulators) {
  last_group_ = committed_ + 1;
  const auto width = static_cast<uint32_t>(accumulators.size());
  for (const Operand& accumulator : accumulators) {
    State& state = states_[accumulator.payload];
    if (state.fences_at_use == fences_ ||
        (state.width != width && state.fences_at_wgmma == fences_)) {
      throw Trap(TrapKind::missing_fence,
                 "no wgmma fence stands between a wgmma and the last use of its accumulators");
    }
    state.group = last_group_;
    state.width = width;
    state.fences_at_wgmma = fences_;
  }
  return last_group_;
}

void Registers::lend_to_wgmma(std::span<const Operand> fragments) {
  for (const Operand& fragment : fragments) {
    State& state = states_[fragment.payload];
    if (state.fences_at_use == fences_) {
      throw Trap(TrapKind::missing_fence,
                 "no wgmma fence stands between a wgmma and the writing of its left factor");
    }
    state.group = last_group_;
  }
}

uint32_t Registers::wait_for_wgmmas(uint64_t pending) {
  if (committed_ > finished_ + pending) finished_ = committed_ - static_cast<uint32_t>(pending);
  return finished_;
}

}  // namespace ocblas::ptxgen::sim
