// Holds a warp's registers. For kernels with wgmma it also follows which lanes hold undefined
// values, and which registers a wgmma in flight still owns.

#pragma once

#include <span>
#include <vector>

#include "ptxgen/sim/arithmetic.hpp"

namespace ocblas::ptxgen::sim {

/// Has one bit for each lane of a warp.
using LaneMask = uint32_t;

class Registers {
 public:
  Registers(size_t count, bool has_wgmma) : values_(count), states_(has_wgmma ? count : 0) {}

  void restart();

  Lanes& operator[](const Operand& x) { return values_[x.payload]; }
  uint64_t read(const Operand& x, size_t lane) const {
    return x.is_constant ? x.payload : values_[x.payload][lane];
  }
  LaneMask lanes_where(const Operand& condition) const;

  bool is_tracking() const { return !states_.empty(); }
  LaneMask undefined(const Operand& x) const {
    return x.is_constant || !is_tracking() ? 0 : states_[x.payload].undefined;
  }
  void mark_undefined(const Operand& x, LaneMask lanes) {
    if (is_tracking()) states_[x.payload].undefined |= lanes;
  }

  void clear(const Operand& x) {
    values_[x.payload] = {};
    states_[x.payload].undefined = 0;
  }

  /// Comes before any instruction but a wgmma. It traps a use of an accumulator in flight, and
  /// passes undefined values on from the operands to the results.
  void track(const Instruction& instruction, LaneMask active);

  void fence_wgmmas() { ++fences_; }
  /// Hands accumulators to a wgmma, and returns the number of the group that it belongs to.
  uint32_t start_wgmma(std::span<const Operand> accumulators);
  /// Lets the wgmma that has just started read these registers, until it has been waited for.
  void lend_to_wgmma(std::span<const Operand> fragments);
  void commit_wgmmas() { ++committed_; }
  /// Returns the number of the last group that is now known to have finished.
  uint32_t wait_for_wgmmas(uint64_t pending);
  bool has_wgmma_in_flight() const { return last_group_ > finished_; }

 private:
  struct State {
    LaneMask undefined = 0;
    /// The next wgmma on this register needs the count of fences to have passed this.
    uint32_t fences_at_use = 0;
    // These describe the last wgmma on this register.
    uint32_t group = 0;
    uint32_t width = 0;
    uint32_t fences_at_wgmma = 0;
  };

  void touch(const Operand& x);
  LaneMask undefined_results(const Instruction& instruction) const;

  std::vector<Lanes> values_;
  std::vector<State> states_;
  uint32_t fences_ = 0;
  uint32_t committed_ = 0;
  uint32_t finished_ = 0;
  uint32_t last_group_ = 0;
};

}  // namespace ocblas::ptxgen::sim
