#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ptxgen/ir/opcode.hpp"
#include "ptxgen/ir/target.hpp"
#include "ptxgen/ir/type.hpp"

namespace ocblas::ptxgen {

/// A register or a constant. Registers hold bits, so one may be read as any type of its width.
struct Operand {
  Type type;
  bool is_constant;
  uint64_t payload;  ///< a constant's bits, or a register's number
};

struct Instruction {
  Opcode opcode;
  std::vector<Operand> results{};
  std::vector<Operand> operands{};
  /// Bytes added to a load's or store's address; the position of a parameter, a function or a
  /// Mma; or a Wgmma's bits.
  int32_t offset = 0;
};

struct Parameter {
  std::string name;
  Type type;
  bool is_tensor_map = false;  ///< then it takes kTensorMapWords of a launch's arguments
};

inline constexpr size_t kTensorMapWords = 16;

/// Hashes the types of a parameter list in order, so that a launch can check its arguments cheaply.
struct ParameterHash {
  constexpr void add(Type type, bool is_tensor_map = false) {
    bits = bits * 37 + (is_tensor_map ? 31 : 1 + static_cast<uint64_t>(type));
  }
  bool operator==(const ParameterHash&) const = default;

  uint64_t bits = 0;
};

/// A finished kernel, which the printer and the simulator both read. Control flow is structured:
/// `body` is flat, and each `if_` in it has its `end_if`, and each `loop` its `repeat_if`.
struct Kernel {
  std::string name;
  Target target;
  int block_threads;
  int cluster_blocks = 1;   ///< neighbours in the grid, which run at once
  int resident_blocks = 0;  ///< the compiler is to leave registers for so many on a multiprocessor
  std::vector<Parameter> parameters{};
  std::vector<Instruction> body{};
  uint32_t registers = 0;
  uint32_t shared_bytes = 0;
  uint32_t shared_alignment = 16;
  std::vector<uint32_t> constant_words{};
  std::vector<std::string> functions{};  ///< the names that `call` refers to
  std::string cuda_source{};             ///< a user's text that defines them

  /// More than a kernel may declare must be asked for at launch.
  uint32_t dynamic_shared_bytes() const { return shared_bytes > 48 * 1024 ? shared_bytes : 0; }
};

}  // namespace ocblas::ptxgen
