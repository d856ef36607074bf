// Lists the instructions whose operand types and PTX text never vary.

#pragma once

#include <vector>

#include "ptxgen/ir/opcode.hpp"

namespace ocblas::ptxgen {

/// Describes an instruction with no result and one list of operand types.
struct FixedForm {
  Opcode opcode;
  std::vector<Type> operands;
  uint32_t features;
  /// In this text, `$0` stands for the first operand.
  std::string_view ptx;
};

/// The opcode must have the signature `fixed`.
const FixedForm& form_of(Opcode opcode);

}  // namespace ocblas::ptxgen
