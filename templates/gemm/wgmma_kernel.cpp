// This is Hopper's kernel for factors of 8 or 16 bits and of TF32. Each consumer warpgroup
// multiplies 64 rows of the tile, from where TMA has put them.

#include "templates/common/conversions.hpp"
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

  bool promotes() const { return kFp8Types.has(spec_.dtype); }
  /// There are registers for the sums of one step in so many columns.
  int part_columns() const { return spec_.tile_n > 192 ? spec_.tile_n / 2 : spec_.tile_n; }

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
    const int sums = (spec_.tile_n + (promotes() ? part_columns() : 0)) / 2;
    if (!spec_.is_split && spec_.listed_arrays == 0)
      epilogue.load_early(block_.fragments(), std::min(consumer_registers() - sums - 40, 64));
    const Values accumulators =
        builder_.variables(Values(spec_.tile_n / 2, zero_of(builder_, spec_.accumulator_dtype())));
    const WorkTile multiplied = block_.to_multiply(work);
    const auto multiply = [&](Value step, PipelineState state) {
      ping_pong_.before_step(warp, step, multiplied.end_step, parity);
      const Value stage = pipeline.wait(state);
      if (promotes()) {
        add_promoted(stage, accumulators);
        return pipeline.release(state);
      }
      start_step(stage, 0, accumulators);
      wait_for_wgmmas(builder_, 1);
      pipeline.release_before(state, step != multiplied.first_step);
    };
    const PipelineState end =
        pipeline.for_each_step(multiplied.first_step, multiplied.end_step, first, multiply);
    ping_pong_.after_steps(warp);
    if (!promotes()) {
      wait_for_wgmmas(builder_, 0);
      pipeline.release_before(end, builder_.from_bits(Type::pred, 1));
    }
    block_.finish(epilogue, work, accumulators);
    return end;
  }

  /// Multiplies as many columns as there are accumulators for.
  void start_step(Value stage, int first_column, const Values& accumulators) const {
    // Under a tile of fewer rows this reads on into B, for accumulators that nothing uses.
    const Values a = wgmma_descriptors(stage + (block_.warp() >> 2) * (kGroup * kLineBytes),
                                       spec_.is_a_transposed);
    const Values b = wgmma_descriptors(stage + (spec_.tile_m + first_column) * kLineBytes,
                                       spec_.is_b_transposed);
    wgmma_fence(builder_);
    for (size_t i = 0; i < a.size(); ++i) {
      wgmma({mma_type_of(spec_.dtype), spec_.is_a_transposed, spec_.is_b_transposed, false,
             promotes() && i == 0, mma_type_of(spec_.b_dtype)},
            accumulators, a[i], b[i]);
    }
    commit_wgmmas(builder_);
  }

  /// The tensor cores keep only 14 bits of a sum of FP8, so each step's is added outside them.
  /// Another warpgroup multiplies meanwhile.
  void add_promoted(Value stage, const Values& totals) const {
    const auto count = static_cast<size_t>(part_columns() / 2);
    for (size_t part = 0; part < totals.size() / count; ++part) {
      Values sums = builder_.variables(Values(count, builder_.real(Type::f32, 0)));
      start_step(stage, static_cast<int>(part) * part_columns(), sums);
      wait_for_wgmmas(builder_, 0);
      const Values own = slice_of(totals, part, count);
      for (size_t i = 0; i < count; ++i) sums[i] = own[i] + sums[i];
      builder_.assign(own, sums);
    }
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
