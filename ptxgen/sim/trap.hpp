// The simulator reports a kernel's fault by throwing a Trap.

#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace ocblas::ptxgen::sim {

enum class TrapKind : uint8_t {
  out_of_bounds,
  misaligned,
  unwritten_read,
  shared_race,
  divergent_barrier,
  deadlock,
  missing_fence,
  accumulator_in_flight,
  invalid_operand,
};

/// A kernel did something that a GPU might have let pass.
class Trap : public std::runtime_error {
 public:
  Trap(TrapKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  TrapKind kind() const { return kind_; }

 private:
  TrapKind kind_;
};

/// Traps unless `address` is a multiple of `bytes`, which is a power of two.
void check_aligned(uint64_t address, size_t bytes);

}  // namespace ocblas::ptxgen::sim
