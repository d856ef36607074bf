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
};

/// A kernel did something that a GPU might have let pass.
class Trap : public std::runtime_error {
 public:
  Trap(TrapKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  TrapKind kind() const { return kind_; }

 private:
  TrapKind kind_;
};

}  // namespace ocblas::ptxgen::sim
