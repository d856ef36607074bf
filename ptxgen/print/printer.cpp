#include "ptxgen/print/printer.hpp"

#include <algorithm>

#include "ptxgen/ir/error.hpp"
#include "ptxgen/ir/verifier.hpp"
#include "ptxgen/print/ptx_writer.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::ptxgen {
namespace {

bool uses(const Kernel& kernel, uint32_t features) {
  return std::ranges::any_of(
      kernel.body, [&](const Instruction& x) { return (features_of(x) & features) != 0; });
}

std::string print_entry(const Kernel& kernel) {
  if (!kernel.functions.empty()) throw InvalidIr("a kernel that calls CUDA functions has no PTX");
  std::string parameters;
  for (const Parameter& parameter : kernel.parameters) {
    parameters += parameters.empty() ? "\n" : ",\n";
    parameters += parameter.is_tensor_map ? format_text("  .param .align 64 .b8 param_{}[{}]",
                                                        parameter.name, 8 * kTensorMapWords)
                                          : format_text("  .param .{} param_{}",
                                                        name_of(parameter.type), parameter.name);
  }
  PtxWriter writer(kernel, "%");
  writer.declarations();
  const std::string declarations = writer.take();
  for (const Instruction& instruction : kernel.body) writer.statement(instruction);

  std::string directives = format_text(".reqntid {}, 1, 1\n", kernel.block_threads);
  if (kernel.resident_blocks > 0)
    directives += format_text(".minnctapersm {}\n", kernel.resident_blocks);
  if (kernel.cluster_blocks > 1) {
    directives +=
        format_text(".explicitcluster\n.reqnctapercluster {}, 1, 1\n", kernel.cluster_blocks);
  }
  return format_text("\n.visible .entry {}({})\n{}{{\n{}\n{}  ret;\n}}\n", kernel.name, parameters,
                     directives, declarations, writer.take());
}

}  // namespace

int ptx_version_of(const Kernel& kernel) {
  constexpr int kMatrixPtxVersion = 65;
  const bool has_matrices = std::ranges::any_of(kernel.body, [](const Instruction& x) {
    return info_of(x.opcode).signature == Signature::matrix;
  });
  const bool has_clusters = kernel.cluster_blocks > 1 || uses(kernel, kClusters);
  return std::max({kernel.target.ptx_version, has_matrices ? kMatrixPtxVersion : 0,
                   has_clusters || uses(kernel, kWgmma) ? kClusterPtxVersion : 0,
                   uses(kernel, kLateProducts) ? kLateProductPtxVersion : 0});
}

std::string print_ptx(std::span<const Kernel> kernels) {
  int version = 0;
  bool is_specific = false;
  bool has_dynamic_shared = false;
  for (const Kernel& kernel : kernels) {
    version = std::max(version, ptx_version_of(kernel));
    is_specific = is_specific || uses(kernel, kWgmma);
    has_dynamic_shared = has_dynamic_shared || kernel.dynamic_shared_bytes() > 0;
  }
  std::string text =
      format_text(".version {}.{}\n.target sm_{}{}\n.address_size 64\n", version / 10, version % 10,
                  kernels.front().target.sm, is_specific ? "a" : "");
  if (has_dynamic_shared) text += "\n.extern .shared .align 1024 .b8 shared_memory[];\n";
  for (const Kernel& kernel : kernels) text += print_entry(kernel);
  return text;
}

std::string print_ptx(const Kernel& kernel) { return print_ptx({&kernel, 1}); }

}  // namespace ocblas::ptxgen
