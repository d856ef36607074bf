#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "ptxgen/ir/kernel.hpp"

namespace ocblas::ptxgen {

/// Spells the parts of a kernel's body in PTX, one after another.
class PtxWriter {
 public:
  /// `prefix` starts each register's name.
  PtxWriter(const Kernel& kernel, std::string_view prefix);

  void declarations();
  /// Writes any instruction but a call.
  void statement(const Instruction& instruction);
  void operand(const Operand& x);

  /// Returns what has been written since the last `take`.
  std::string take();

 private:
  template <class... Parts>
  void put(const Parts&... parts);
  void list(std::span<const Operand> operands);
  void vector(std::span<const Operand> operands);
  void address(const Instruction& instruction);
  void fixed(const Instruction& instruction);
  void product(const Instruction& instruction);
  void to_tf32(const Instruction& instruction);
  void branch(const Instruction& instruction);
  void source(const Instruction& instruction);

  const Kernel& kernel_;
  std::string_view prefix_;
  /// Each register has its number within its class here.
  std::vector<uint32_t> numbers_;
  std::array<uint32_t, 4> class_sizes_{};
  std::vector<int> open_labels_;
  int labels_ = 0;
  std::string text_;
};

}  // namespace ocblas::ptxgen
