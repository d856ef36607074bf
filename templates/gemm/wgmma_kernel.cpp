// This is the persistent kernel for Hopper. Each consumer warpgroup multiplies 64 rows of the tile,
// and one producer thread in the warp after them keeps the pipeline filled. The pipeline runs on
// from one work tile to the next, so the next tile's factors arrive during the epilogue.

#include "templates/gemm/box_writer.hpp"
#include "templates/gemm/epilogue.hpp"
#include "templates/gemm/kernels.hpp"
#include "templates/gemm/split_k.hpp"
#include "templates/tile/ping_pong.hpp"

namespace ocblas::templates::gemm {
namespace {

using ptxgen::kWarpSize;
using ptxgen::Type;
using ptxgen::Value;

PipelineShape pipeline_shape(const Spec& spec) {
  return {spec.stages, spec.stage_bytes(), spec.warps(), spec.cluster_blocks};
}

class WgmmaKernel {
 public:
  WgmmaKernel(ptxgen::Builder& builder, const Graph& graph, const Spec& spec)
      : builder_(builder),
        graph_(graph),
        spec_(spec),
        parameters_(builder, graph, spec),
        thread_(builder.thread_index()),
        staging_(builder.shared_memory(static_cast<uint32_t>(staging_bytes(spec)), 1024)),
        pipeline_(builder, pipeline_shape(spec)),
        ping_pong_(builder, pipeline_shape(spec), !spec.is_split) {
    for (size_t i = 0; i < spec.tensor_maps(); ++i) {
      const auto& steps = parameters_.map_steps[i];
      maps_.push_back({parameters_.maps[i], {steps.begin(), steps.begin() + spec.batch_rank}});
    }
  }

  void emit() const {
    // The shuffle tells ptxas that the value is warp-uniform, which keeps descriptors in uniform
    // registers. ptxas would drop a shuffle of the warp's number, and lose that fact.
    const Value warp =
        builder_.shuffle(thread_, builder_.integer(Type::u32, 0)) >> log2_of(kWarpSize);
    const auto in_producer = [&](const std::function<void()>& body) {
      builder_.if_(warp == spec_.warps(), [&] { builder_.if_(elect(builder_), body); });
    };
    in_producer([&] {
      for (const TmaOperand& operand : maps_) prefetch_tensor_map(operand.map);
      pipeline_.set_up();
      ping_pong_.set_up();
      builder_.publish_mbarriers();
    });
    synchronize_cluster();
    wait_for_inputs(builder_);

    const bool moves_registers = spec_.warps() > 4;
    builder_.if_else(
        warp >= spec_.warps(),
        [&] {
          if (moves_registers) yield_registers(builder_, 32);
          in_producer([&] { produce(); });
        },
        [&] {
          if (moves_registers) take_registers(builder_, consumer_registers());
          for_each_work_tile([&](const WorkTile& work, PipelineState first, Value parity) {
            return consume(work, first, warp, parity);
          });
          wait_for_tiles(builder_, 0);
        });
  }

 private:
  int consumer_registers() const { return spec_.warps() > 8 ? 160 : 232; }

  void synchronize_cluster() const {
    if (spec_.cluster_blocks == 1) return builder_.barrier();
    builder_.warp_barrier();
    builder_.cluster_arrive();
    builder_.cluster_wait();
  }

  /// `body` also takes the parity of the work tiles done so far. Returns the state after the last.
  PipelineState for_each_work_tile(
      const std::function<PipelineState(const WorkTile&, PipelineState, Value)>& body) const {
    const Value zero = builder_.integer(Type::u32, 0);
    const Value first = builder_.block_index() >> log2_of(spec_.cluster_blocks);
    const Values last =
        builder_.loop(std::array{first, zero, zero, zero}, [&](const Values& carried) {
          const Value number = carried[0];
          const Value parity = carried[3];
          const PipelineState next =
              body(work_tile_at(number, spec_, parameters_), {carried[1], carried[2]}, parity);
          return ptxgen::Builder::Iteration{
              {number + parameters_.clusters, next.stage, next.parity, parity ^ 1},
              number + parameters_.clusters < parameters_.work_tiles};
        });
    return {last[1], last[2]};
  }

  /// When alpha on the device is 0, this shrinks the work tile to one empty step along k, so that A
  /// and B are never read.
  WorkTile to_multiply(WorkTile work) const {
    const Predicate& is_read = parameters_.factors[0].predicate;
    if (!is_read) return work;
    work.rows = select(*is_read, work.rows, 0);
    work.columns = select(*is_read, work.columns, 0);
    work.end_step = select(*is_read, work.end_step, work.first_step + 1);
    return work;
  }

  /// A stage holds one step of A and then of the Bs, which the blocks of a cluster share.
  void fill(const WorkTile& work, Value step, PipelineState state) const {
    const auto in_boxes = [](Value lines) {
      return ((lines + (kGroup - 1)) >> log2_of(kGroup)) * kGroup;
    };
    const Value lines =
        min(in_boxes(work.rows), spec_.tile_m) + in_boxes(work.columns) * spec_.products;
    pipeline_.acquire(state);
    builder_.expect_bytes(pipeline_.full(state.stage), lines * kLineBytes);
    int lines_before = 0;
    for (size_t factor = 0; factor <= spec_.products; ++factor) {
      load_by_tma(maps_[factor], spec_.tile_of(factor), work.range_of(factor), step,
                  factor == 0 ? 1 : spec_.cluster_blocks, pipeline_, state, lines_before);
      lines_before += spec_.tile_of(factor).lines;
    }
  }

  void produce() const {
    const PipelineState next =
        for_each_work_tile([&](const WorkTile& whole, PipelineState first, Value /*parity*/) {
          const WorkTile work = to_multiply(whole);
          return pipeline_.for_each_step(
              work.first_step, work.end_step, first,
              [&](Value step, PipelineState state) { fill(work, step, state); });
        });
    // A block's mbarriers must outlast what its peer sends to them. A relaxed cluster barrier would
    // not see to that, and one that releases would wait for all the stores too.
    if (spec_.cluster_blocks > 1) pipeline_.drain(next);
  }

  std::vector<Fragment> fragments() const {
    std::vector<Fragment> all;
    for (int column = 0; column < spec_.columns(); column += 8) {
      for (const int row : {0, 8}) {
        const size_t first = 2 * all.size();
        all.push_back({row, column, {first, first + static_cast<size_t>(spec_.columns() / 2)}});
      }
    }
    return all;
  }

  PipelineState consume(const WorkTile& work, PipelineState first, Value warp, Value parity) const {
    const Value lane = thread_ & (kWarpSize - 1);
    Epilogue epilogue(graph_, spec_, parameters_, work, warp * 16 + (lane >> 2), (lane & 3) * 2);
    if (!spec_.is_split)
      epilogue.load_early(fragments(), std::min(consumer_registers() - spec_.tile_n / 2 - 40, 64));

    const Values accumulators =
        builder_.variables(Values(spec_.tile_n / 2, builder_.real(Type::f32, 0)));
    const ptxgen::Wgmma form{mma_type_of(spec_.dtype), spec_.is_a_transposed,
                             spec_.is_b_transposed};
    const WorkTile multiplied = to_multiply(work);
    const auto multiply = [&](Value step, PipelineState state) {
      ping_pong_.before_step(warp, step, multiplied.end_step, parity);
      const Value stage = pipeline_.wait(state);
      // Under a tile of fewer rows this reads on into B, for accumulators that nothing uses.
      const Values a =
          wgmma_descriptors(stage + (warp >> 2) * (kGroup * kLineBytes), form.is_a_transposed);
      const Values b = wgmma_descriptors(stage + spec_.tile_m * kLineBytes, form.is_b_transposed);
      wgmma_fence(builder_);
      for (size_t i = 0; i < a.size(); ++i) wgmma(form, accumulators, a[i], b[i]);
      commit_wgmmas(builder_);
      wait_for_wgmmas(builder_, 1);
      pipeline_.release_before(state, step != work.first_step);
    };
    const PipelineState end =
        pipeline_.for_each_step(multiplied.first_step, multiplied.end_step, first, multiply);
    ping_pong_.after_steps(warp);
    wait_for_wgmmas(builder_, 0);
    pipeline_.release_before(end, builder_.from_bits(Type::pred, 1));

    builder_.if_(warp * 16 < work.rows, [&] {
      reduce_splits(spec_, parameters_, work, warp, accumulators,
                    [&](const Values& whole) { finish(epilogue, work, warp, whole); });
    });
    return end;
  }

  void finish(const Epilogue& epilogue, const WorkTile& work, Value warp,
              const Values& accumulators) const {
    const BoxWriter writer(graph_, spec_, std::span(maps_).subspan(1 + size_t{spec_.products}),
                           staging_, EpilogueView(spec_, parameters_.others, work), work, warp);
    epilogue.finish(
        fragments(), kGroup / 4, accumulators,
        [&](Value group, const std::vector<Values>& results) { writer.store(group, results); });
  }

  ptxgen::Builder& builder_;
  const Graph& graph_;
  const Spec& spec_;
  Declared parameters_;
  Value thread_;
  Value staging_;
  Pipeline pipeline_;
  PingPong ping_pong_;
  std::vector<TmaOperand> maps_;
};

}  // namespace

void emit_wgmma(ptxgen::Builder& builder, const Graph& graph, const Spec& spec) {
  WgmmaKernel(builder, graph, spec).emit();
}

}  // namespace ocblas::templates::gemm
