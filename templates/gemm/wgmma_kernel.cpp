// This is Hopper's kernel for 16-bit and TF32 factors. Each consumer warpgroup multiplies 64 rows
// of the tile, from where TMA has put them.

#include "templates/gemm/kernels.hpp"
#include "templates/gemm/persistent_block.hpp"
#include "templates/tile/ping_pong.hpp"

namespace ocblas::templates::gemm {
namespace {

using ptxgen::Type;
using ptxgen::Value;

class WgmmaKernel {
 public:
  WgmmaKernel(ptxgen::Builder& builder, const Graph& graph, const Spec& spec)
      : builder_(builder),
        spec_(spec),
        block_(builder, graph, spec),
        ping_pong_(builder, block_.pipeline_shape(), !spec.is_split) {}

  void emit() const {
    block_.run([&] { ping_pong_.set_up(); },
               [&] {
                 if (spec_.warps() > 4) take_registers(builder_, consumer_registers());
                 block_.for_each_work_tile(std::bind_front(&WgmmaKernel::consume, this));
                 wait_for_tiles(builder_, 0);
               });
  }

 private:
  int consumer_registers() const { return spec_.warps() > 8 ? 160 : 232; }

  // A warpgroup that has no rows leaves the card's power to the others.
  PipelineState consume(const WorkTile& work, PipelineState first, Value parity) const {
    if (spec_.warps() == 4 && spec_.cluster_blocks == 1) return compute(work, first, parity);
    const Values end = builder_.variables(std::array{first.stage, first.parity});
    const auto keep = [&](PipelineState state) {
      builder_.assign(end, {state.stage, state.parity});
    };
    builder_.if_else((block_.warp() >> 2) * kGroup < work.rows,
                     [&] { keep(compute(work, first, parity)); },
                     [&] { keep(pass_over(block_.to_multiply(work), first, parity)); });
    return {end[0], end[1]};
  }

  PipelineState pass_over(const WorkTile& work, PipelineState first, Value parity) const {
    const Pipeline& pipeline = block_.pipeline();
    const PipelineState end = pipeline.for_each_step(
        work.first_step, work.end_step, first, [&](Value step, PipelineState state) {
          ping_pong_.before_step(block_.warp(), step, work.end_step, parity);
          pipeline.wait(state);
          pipeline.release(state);
        });
    ping_pong_.after_steps(block_.warp());
    return end;
  }

  PipelineState compute(const WorkTile& work, PipelineState first, Value parity) const {
    const Pipeline& pipeline = block_.pipeline();
    const Value warp = block_.warp();
    Epilogue epilogue = block_.epilogue_of(work);
    if (!spec_.is_split && spec_.listed_arrays == 0)
      epilogue.load_early(block_.fragments(),
                          std::min(consumer_registers() - spec_.tile_n / 2 - 40, 64));

    const Values accumulators =
        builder_.variables(Values(spec_.tile_n / 2, builder_.real(Type::f32, 0)));
    const ptxgen::Wgmma form{mma_type_of(spec_.dtype), spec_.is_a_transposed,
                             spec_.is_b_transposed};
    const WorkTile multiplied = block_.to_multiply(work);
    const auto multiply = [&](Value step, PipelineState state) {
      ping_pong_.before_step(warp, step, multiplied.end_step, parity);
      const Value stage = pipeline.wait(state);
      // Under a tile of fewer rows this reads on into B, for accumulators that nothing uses.
      const Values a =
          wgmma_descriptors(stage + (warp >> 2) * (kGroup * kLineBytes), form.is_a_transposed);
      const Values b = wgmma_descriptors(stage + spec_.tile_m * kLineBytes, form.is_b_transposed);
      wgmma_fence(builder_);
      for (size_t i = 0; i < a.size(); ++i) wgmma(form, accumulators, a[i], b[i]);
      commit_wgmmas(builder_);
      wait_for_wgmmas(builder_, 1);
      pipeline.release_before(state, step != multiplied.first_step);
    };
    const PipelineState end =
        pipeline.for_each_step(multiplied.first_step, multiplied.end_step, first, multiply);
    ping_pong_.after_steps(warp);
    wait_for_wgmmas(builder_, 0);
    pipeline.release_before(end, builder_.from_bits(Type::pred, 1));
    block_.finish(epilogue, work, accumulators);
    return end;
  }

  ptxgen::Builder& builder_;
  const Spec& spec_;
  PersistentBlock block_;
  PingPong ping_pong_;
};

}  // namespace

void emit_wgmma(ptxgen::Builder& builder, const Graph& graph, const Spec& spec) {
  WgmmaKernel(builder, graph, spec).emit();
}

}  // namespace ocblas::templates::gemm
