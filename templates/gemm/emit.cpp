#include "templates/gemm/emit.hpp"

#include "templates/gemm/kernels.hpp"

namespace ocblas::templates::gemm {

ptxgen::Kernel emit(std::string name, const Graph& graph, const Spec& spec) {
  ptxgen::Builder builder(std::move(name), ptxgen::find_target(spec.sm).value(),
                          spec.block_threads());
  builder.set_cluster_blocks(spec.cluster_blocks);
  builder.set_resident_blocks(1);
  const auto body = !spec.uses_tma              ? emit_multistage
                    : spec.core == Core::wgmma  ? emit_wgmma
                    : spec.core == Core::bf16x6 ? emit_bf16x6
                                                : emit_persistent_mma;
  body(builder, graph, spec);
  return std::move(builder).finish();
}

}  // namespace ocblas::templates::gemm
