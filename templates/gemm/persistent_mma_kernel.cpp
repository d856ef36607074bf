// This is Hopper's kernel for f64, which wgmma does not take. TMA loads the factors, so the warps
// that use mma.sync neither copy nor wait for each other.

#include "templates/gemm/kernels.hpp"
#include "templates/gemm/persistent_block.hpp"
#include "templates/gemm/warp_product.hpp"

namespace ocblas::templates::gemm {

using ptxgen::Value;

void emit_persistent_mma(ptxgen::Builder& builder, const Graph& graph, const Spec& spec) {
  const PersistentBlock block(builder, graph, spec);
  const Pipeline& pipeline = block.pipeline();
  const WarpProduct warp(graph, spec, block.parameters(), block.warp());
  const auto consume = [&](const WorkTile& work, PipelineState first, Value /*parity*/) {
    const Values accumulators = builder.variables(warp.zero_accumulators());
    const auto multiply = [&](Value /*step*/, PipelineState state) {
      Values tiles{pipeline.wait(state)};
      for (size_t factor = 0; factor < spec.products; ++factor)
        tiles.push_back(tiles.back() + spec.shared_tile_of(factor).bytes);
      Values sums = accumulators;
      for (int slice = 0; slice < warp.core().slices(); ++slice)
        warp.core().add(warp.core().load(tiles, slice), sums);
      builder.assign(accumulators, sums);
      publish_shared(builder);
      pipeline.release(state);
    };
    const WorkTile multiplied = block.to_multiply(work);
    const PipelineState end =
        pipeline.for_each_step(multiplied.first_step, multiplied.end_step, first, multiply);
    warp.finish(work, accumulators);
    return end;
  };
  block.run([] {},
            [&] {
              if (spec.warps() > 4) take_registers(builder, 232);
              block.for_each_work_tile(consume);
            });
}

}  // namespace ocblas::templates::gemm
