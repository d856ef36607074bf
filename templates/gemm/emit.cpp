#include "templates/gemm/emit.hpp"

#include "templates/gemm/kernels.hpp"

namespace ocblas::templates::gemm {

ptxgen::Kernel emit(std::string name, const Graph& graph, const Spec& spec) {
  ptxgen::Builder builder(std::move(name), ptxgen::find_target(spec.sm).value(),
                          spec.block_threads());
  builder.set_cluster_blocks(spec.cluster_blocks);
  builder.set_resident_blocks(1);
  spec.core == Core::wgmma ? emit_wgmma(builder, graph, spec)
                           : emit_multistage(builder, graph, spec);
  return std::move(builder).finish();
}

}  // namespace ocblas::templates::gemm
