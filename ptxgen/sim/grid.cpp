// Checks a launch against its kernel, and indexes the kernel's parameters and scopes.

#include "ptxgen/sim/grid.hpp"

#include "ptxgen/ir/error.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::ptxgen::sim {

Grid::Grid(const Kernel& its_kernel, const Launch& its_launch, GlobalMemory& memory)
    : kernel(its_kernel), launch(its_launch), global(memory), scope_ends(kernel.body.size()) {
  size_t arguments = 0;
  for (const Parameter& parameter : kernel.parameters) {
    first_arguments.push_back(arguments);
    arguments += parameter.is_tensor_map ? kTensorMapWords : 1;
  }
  if (launch.arguments.size() != arguments) {
    throw InvalidIr(format_text("{} takes {} arguments, not {}", kernel.name, arguments,
                                launch.arguments.size()));
  }
  if (launch.blocks % static_cast<uint32_t>(kernel.cluster_blocks) != 0) {
    throw InvalidIr(format_text("{} has clusters of {} blocks, which do not divide a grid of {}",
                                kernel.name, kernel.cluster_blocks, launch.blocks));
  }
  std::vector<size_t> open;
  for (size_t i = 0; i < kernel.body.size(); ++i) {
    const Opcode opcode = kernel.body[i].opcode;
    if (closes_scope(opcode)) {
      scope_ends[open.back()] = i;
      open.pop_back();
    }
    if (opens_scope(opcode)) open.push_back(i);
    has_wgmma = has_wgmma || opcode == Opcode::wgmma;
    if ((opcode == Opcode::mma || opcode == Opcode::wgmma) && !tensor_core)
      tensor_core = std::make_unique<TensorCore>(launch.sm != 0 ? launch.sm : kernel.target.sm);
  }
}

}  // namespace ocblas::ptxgen::sim
