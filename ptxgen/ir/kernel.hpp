// Defines the data of the IR: operands, instructions, parameters and kernels.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ptxgen/ir/opcode.hpp"
#include "ptxgen/ir/target.hpp"
#include "ptxgen/ir/type.hpp"

namespace ocblas::ptxgen {

/// An operand is a register or a constant. Registers hold bits, so one may be read as any type of
/// its width.
struct Operand {
  Type type;
  bool is_constant;
  /// Holds a constant's bits, or a register's number.
  uint64_t payload;
};

struct Instruction {
  Opcode opcode;
  std::vector<Operand> results{};
  std::vector<Operand> operands{};
  /// A load or a store adds so many bytes to its address. Other instructions keep here the position
  /// of a parameter, a function or an Mma, or the bits of a Wgmma.
  int32_t offset = 0;
};

struct Parameter {
  std::string name;
  Type type;
  /// A tensor map takes kTensorMapWords of a launch's arguments.
  bool is_tensor_map = false;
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

/// The printer and the simulator both read a finished kernel. Control flow is structured:
/// `body` is flat, and each `if_` in it has its `end_if`, and each `loop` its `repeat_if`.
struct Kernel {
  std::string name;
  Target target;
  int block_threads;
  /// So many neighbours in the grid form a cluster, and run at once.
  int cluster_blocks = 1;
  /// The compiler must leave registers for so many blocks on a multiprocessor.
  int resident_blocks = 0;
  std::vector<Parameter> parameters{};
  std::vector<Instruction> body{};
  uint32_t registers = 0;
  uint32_t shared_bytes = 0;
  uint32_t shared_alignment = 16;
  std::vector<uint32_t> constant_words{};
  /// `call` refers to these names, and the user's text in `cuda_source` defines them.
  std::vector<std::string> functions{};
  std::string cuda_source{};

  /// A kernel can declare only 48 KiB, so a larger amount must be asked for at launch.
  uint32_t dynamic_shared_bytes() const { return shared_bytes > 48 * 1024 ? shared_bytes : 0; }
};

}  // namespace ocblas::ptxgen
