#include "templates/gemm/persistent_block.hpp"

#include "templates/gemm/box_writer.hpp"
#include "templates/gemm/split_k.hpp"

namespace ocblas::templates::gemm {

using ptxgen::kWarpSize;
using ptxgen::Type;
using ptxgen::Value;

// The shuffle tells ptxas that the value is warp-uniform, which keeps descriptors in uniform
// registers. ptxas would drop a shuffle of the warp's number, and lose that fact.
PersistentBlock::PersistentBlock(ptxgen::Builder& builder, const Graph& graph, const Spec& spec)
    : builder_(builder),
      graph_(graph),
      spec_(spec),
      parameters_(builder, graph, spec),
      warp_(builder.warp_index()),
      staging_(builder.shared_memory(static_cast<uint32_t>(staging_bytes(spec)), 1024)),
      pipeline_(builder, pipeline_shape()) {
  for (size_t i = 0; i < spec.tensor_maps(); ++i) {
    const auto& steps = parameters_.map_steps[i];
    maps_.push_back({parameters_.maps[i], {steps.begin(), steps.begin() + spec.batch_rank}});
  }
}

PipelineShape PersistentBlock::pipeline_shape() const {
  return {spec_.stages, spec_.stage_bytes(), spec_.warps() + spec_.splitting_warps(),
          spec_.cluster_blocks};
}

void PersistentBlock::run(const std::function<void()>& set_up,
                          const std::function<void()>& work) const {
  const int workers = pipeline_shape().consumer_warps;
  const auto in_producer = [&](const std::function<void()>& body) {
    builder_.if_(warp_ == workers, [&] { builder_.if_(elect(builder_), body); });
  };
  in_producer([&] {
    for (const TmaOperand& operand : maps_) prefetch_tensor_map(operand.map);
    pipeline_.set_up();
    set_up();
    builder_.publish_mbarriers();
  });
  if (spec_.cluster_blocks == 1) {
    builder_.barrier();
  } else {
    builder_.warp_barrier();
    builder_.cluster_arrive();
    builder_.cluster_wait();
  }
  wait_for_inputs(builder_);
  builder_.if_else(
      warp_ >= workers,
      [&] {
        if (workers > 4) yield_registers(builder_, spec_.uses_wgmma() ? 32 : 40);
        in_producer([&] { produce(); });
      },
      work);
}

PipelineState PersistentBlock::for_each_work_tile(
    const std::function<PipelineState(const WorkTile&, PipelineState, Value)>& body) const {
  const Value zero = builder_.integer(Type::u32, 0);
  const Value first = builder_.block_index() >> log2_of(spec_.cluster_blocks);
  const Values last =
      builder_.loop(std::array{first, zero, zero, zero}, [&](const Values& carried) {
        const Value number = carried[0];
        const Value parity = carried[3];
        const PipelineState next =
            body(work_tile_at(number, spec_, parameters_), {carried[1], carried[2]}, parity);
        // A triangle's tiles get shorter, so the order of the clusters turns round in each wave.
        const Value later =
            !is_triangular(spec_.a_structure.form)
                ? number + parameters_.clusters
                : number + 1 + 2 * select(parity == 0, parameters_.clusters - 1 - first, first);
        return ptxgen::Builder::Iteration{{later, next.stage, next.parity, parity ^ 1},
                                          later < parameters_.work_tiles};
      });
  return {last[1], last[2]};
}

WorkTile PersistentBlock::to_multiply(WorkTile work) const {
  const Predicate& is_read = work.is_multiplied;
  if (!is_read) return work;
  work.first_step = select(*is_read, work.first_step, parameters_.steps);
  work.end_step = select(*is_read, work.end_step, parameters_.steps + 1);
  return work;
}

TmaOperand PersistentBlock::map_of(size_t map, size_t array, const WorkTile& work) const {
  TmaOperand operand = maps_[map - spec_.first_mapped_factor()];
  const size_t factors = work.factors.size();
  const auto start_in = [&](const auto& arrays) {
    return (array < factors ? arrays.factors[array] : arrays.others[array - factors]).start;
  };
  if (spec_.is_listed(array))
    operand.offset = start_in(work) - (start_in(parameters_) & -kVectorBytes);
  return operand;
}

Values PersistentBlock::squares_loaded(const WorkTile& work, Value step) const {
  Values are_loaded;
  if (!spec_.has_structured_a() || spec_.first_mapped_factor() == 1) return are_loaded;
  const Value k = step * spec_.tile_k;
  for (int first = 0; first < spec_.tile_m; first += spec_.tile_k) {
    const Value row = convert(Type::u32, work.row) + first;
    are_loaded.push_back(!is_triangular(spec_.a_structure.form) ? k != row
                         : spec_.a_structure.is_lower           ? k < row
                                                                : k > row);
  }
  return are_loaded;
}

// A square outside the stored triangle is loaded from its mirror image.
void PersistentBlock::load_squares(const WorkTile& work, Value step, PipelineState state) const {
  const Value k = step * spec_.tile_k;
  const bool is_larger_along = spec_.a_structure.is_lower == spec_.is_a_transposed;
  for (int first = 0; const Value is_loaded : squares_loaded(work, step)) {
    const Value row = convert(Type::u32, work.row) + first;
    const Value along = is_larger_along ? max(row, k) : min(row, k);
    const Value across = is_larger_along ? min(row, k) : max(row, k);
    builder_.if_(is_loaded, [&] {
      load_tile(pipeline_.address_of(state) + first * kLineBytes, pipeline_.full(state.stage),
                maps_[0].box(convert(Type::u64, along * spec_.reals()), convert(Type::u64, across),
                             work.batch));
    });
    first += spec_.tile_k;
  }
}

// Only wgmma's core never looks at what it has not loaded.
void PersistentBlock::fill(const WorkTile& work, Value step, PipelineState state) const {
  const auto in_boxes = [](Value lines) {
    return ((lines + (kGroup - 1)) >> log2_of(kGroup)) * kGroup;
  };
  const OutsideBox outside =
      spec_.core == Core::wgmma ? OutsideBox::left_out : OutsideBox::replaced;
  Value lines =
      outside == OutsideBox::replaced
          ? builder_.integer(Type::u32,
                             (spec_.has_structured_a() ? 0 : spec_.tile_m) + spec_.tile_n)
          : min(in_boxes(work.rows), spec_.tile_m) + in_boxes(work.columns) * spec_.products;
  for (const Value is_loaded : squares_loaded(work, step))
    lines = select(is_loaded, lines + spec_.tile_k, lines);
  pipeline_.acquire(state);
  builder_.expect_bytes(pipeline_.full(state.stage), lines * kLineBytes);
  load_squares(work, step, state);
  int lines_before = 0;
  for (size_t factor = 0; factor <= spec_.products; ++factor) {
    if (factor > 0 || !spec_.has_structured_a())
      load_by_tma(map_of(factor, factor, work), spec_.tile_of(factor), work.range_of(factor), step,
                  factor == 0 ? 1 : spec_.cluster_blocks, pipeline_, state, lines_before, outside);
    lines_before += spec_.tile_of(factor).lines;
  }
}

void PersistentBlock::produce() const {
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

std::vector<Fragment> PersistentBlock::fragments() const {
  std::vector<Fragment> all;
  const int length = spec_.vector_length();
  for (int column = 0; column < spec_.columns(); column += 4 * length) {
    for (const int row : {0, 8}) {
      const size_t first = static_cast<size_t>(length) * all.size();
      all.push_back({row, column, {first, first + static_cast<size_t>(spec_.columns() / 2)}});
    }
  }
  return all;
}

Epilogue PersistentBlock::epilogue_of(const WorkTile& work) const {
  const Value lane = builder_.lane_index();
  return {graph_,
          spec_,
          parameters_,
          work,
          warp_ * 16 + (lane >> 2),
          (lane & 3) * spec_.vector_length()};
}

void PersistentBlock::finish(const Epilogue& epilogue, const WorkTile& work,
                             const Values& accumulators) const {
  const auto run_epilogue = [&](const Values& whole) {
    std::vector<TmaOperand> maps;
    for (size_t output = 0; output < graph_.outputs().size(); ++output) {
      if (spec_.is_mapped(output))
        maps.push_back(
            map_of(work.factors.size() + maps.size(), 1 + graph_.arrays().size() + output, work));
    }
    const BoxWriter writer(graph_, spec_, maps, staging_, EpilogueView(spec_, work), work, warp_);
    epilogue.finish(
        fragments(), kGroup / 4, whole,
        [&](Value group, const std::vector<Values>& results) { writer.store(group, results); });
  };
  builder_.if_(warp_ * 16 < work.rows,
               [&] { reduce_splits(spec_, parameters_, work, warp_, accumulators, run_epilogue); });
}

}  // namespace ocblas::templates::gemm
