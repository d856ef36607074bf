#include "ptxgen/printer.hpp"

#include "ptxgen/error.hpp"
#include "ptxgen/ptx_writer.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::ptxgen {

std::string print_ptx(const Kernel& kernel) {
  if (!kernel.functions.empty()) throw InvalidIr("a kernel that calls CUDA functions has no PTX");
  std::string parameters;
  for (const Parameter& parameter : kernel.parameters) {
    parameters += format_text("{}\n  .param .{} param_{}", parameters.empty() ? "" : ",",
                              name_of(parameter.type), parameter.name);
  }
  PtxWriter writer(kernel, "%");
  writer.declarations();
  const std::string declarations = writer.take();
  for (const Instruction& instruction : kernel.body) writer.statement(instruction);

  const Target& target = kernel.target;
  return format_text(
      ".version {}.{}\n.target sm_{}\n.address_size 64\n\n"
      ".visible .entry {}({})\n.reqntid {}, 1, 1\n{{\n{}\n{}  ret;\n}}\n",
      target.ptx_version / 10, target.ptx_version % 10, target.sm, kernel.name, parameters,
      kernel.block_threads, declarations, writer.take());
}

}  // namespace ocblas::ptxgen
