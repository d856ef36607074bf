#pragma once

#include <vector>

#include "ptxgen/ir/opcode.hpp"

namespace ocblas::ptxgen {

/// An instruction with no result and one list of operand types.
struct FixedForm {
  Opcode opcode;
  std::vector<Type> operands;
  uint32_t features;
  std::string_view ptx;  ///< `$0` is the first operand
};

/// Of an opcode whose signature is `fixed`.
const FixedForm& form_of(Opcode opcode);

}  // namespace ocblas::ptxgen
