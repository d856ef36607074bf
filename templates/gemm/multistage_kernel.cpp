#include <utility>

#include "ptxgen/ir/async.hpp"
#include "templates/common/elements.hpp"
#include "templates/gemm/kernels.hpp"
#include "templates/gemm/warp_product.hpp"
#include "templates/tile/tile_loader.hpp"

namespace ocblas::templates::gemm {
namespace {

using ptxgen::Type;
using ptxgen::Value;
using Iteration = ptxgen::Builder::Iteration;

class MultistageKernel {
 public:
  MultistageKernel(ptxgen::Builder& builder, const Graph& graph, const Spec& spec)
      : builder_(builder),
        spec_(spec),
        parameters_(builder, graph, spec),
        work_(work_tile_at(builder.block_index(), spec, parameters_)),
        warp_(graph, spec, parameters_, builder.thread_index() >> log2_of(ptxgen::kWarpSize)) {
    for (size_t factor = 0; factor < parameters_.factors.size(); ++factor) {
      loaders_.emplace_back(spec.shared_tile_of(factor),
                            factor == 0 ? spec.a_has_vectors : spec.b_has_vectors,
                            spec.block_threads(), work_.factors[factor], work_.range_of(factor),
                            parameters_.k, factor == 0 ? spec.a_structure : Structure{});
      tiles_.push_back(builder.shared_memory(
          static_cast<uint32_t>(spec.stages * spec.shared_tile_of(factor).bytes), 1024));
    }
  }

  void emit() {
    wait_for_inputs(builder_);
    // If the load predicate set the number of steps instead, the FMA core would be 6% slower.
    const Predicate& predicate = work_.is_multiplied;
    const auto product = [&] { return multiply(load_first_stages()); };
    const Values accumulators =
        predicate ? builder_.replace_if(*predicate, warp_.zero_accumulators(), product) : product();
    wait(0);
    warp_.finish(work_, accumulators);
  }

 private:
  /// These variables are carried from step to step.
  struct Held {
    Values accumulators;
    Values first_slice;
  };

  /// This says which of a loader's two ways a loop takes, or that it chooses in each step.
  enum class Loads : uint8_t { any, whole, by_step };

  Value whole_steps() const {
    Value steps = work_.end_step;
    for (const TileLoader& loader : loaders_) steps = min(steps, loader.whole_steps());
    return steps;
  }

  /// The largest tile of f64 has no room for two slices beside the checks of a step at an edge.
  bool is_short_of_registers(Loads loads) const {
    return loads == Loads::any && spec_.dtype == DType::f64 && spec_.single_elements() == 0 &&
           spec_.tile_m * spec_.tile_n >= 128 * 64;
  }

  bool is_async() const { return builder_.target().has(ptxgen::kAsyncCopies); }

  void wait(int pending) const {
    if (is_async()) wait_for_copies(builder_, pending);
  }

  Value tile_in(Value stage, size_t factor) const {
    return tiles_[factor] + stage * spec_.shared_tile_of(factor).bytes;
  }

  /// Loads one step into a stage, and returns each factor's next source.
  Values load(Value stage, const Values& sources, Value step, Loads loads) const {
    const auto load_all = [&](bool is_whole) {
      for (size_t factor = 0; factor < loaders_.size(); ++factor) {
        const Value tile = tile_in(stage, factor);
        is_whole ? loaders_[factor].load_whole(tile, sources[factor])
                 : loaders_[factor].load(tile, sources[factor], step);
      }
    };
    if (loads == Loads::by_step) {
      builder_.if_else(
          step < whole_steps(), [&] { load_all(true); }, [&] { load_all(false); });
    } else {
      load_all(loads == Loads::whole);
    }
    Values next;
    for (size_t factor = 0; factor < loaders_.size(); ++factor)
      next.push_back(loaders_[factor].next_source(sources[factor]));
    if (is_async()) commit_copies(builder_);
    return next;
  }

  Values load_first_stages() {
    for (size_t factor = 0; factor < loaders_.size(); ++factor)
      loaders_[factor].start(tile_in(builder_.integer(Type::u32, spec_.stages - 1), factor));
    Values initial;
    for (const TileLoader& loader : loaders_) initial.push_back(loader.first_source());
    initial.push_back(builder_.integer(Type::u32, 0));
    const Values last = builder_.loop(initial, [&](const Values& state) {
      const Value stage = state.back();
      Values next = load(stage, state, work_.first_step + stage, Loads::any);
      next.push_back(stage + 1);
      return Iteration{next, stage + 1 < spec_.stages - 1};
    });
    return slice_of(last, 0, loaders_.size());
  }

  /// The state is the sources, the step and its stage. The barrier comes before a step's last slice
  /// and not after it, so that warps multiply while they wait for the next step's first.
  Values main_loop(const Values& initial, const Held& held, Value end_step, Loads loads) const {
    return builder_.loop(initial, [&](const Values& state) {
      const Value step = state[loaders_.size()];
      const Value stage = state.back();
      const Value next_stage = select(stage == spec_.stages - 1, 0, stage + 1);
      const Values tiles = tiles_in(stage);
      Values accumulators = held.accumulators;
      Values slice = held.first_slice;
      Values next;
      const auto load_ahead = [&] {
        next = load(select(stage == 0, spec_.stages - 1, stage - 1), state,
                    step + (spec_.stages - 1), loads);
      };
      for (int i = 1; i < warp_.core().slices(); ++i) {
        if (is_short_of_registers(loads)) {
          warp_.core().add(slice, accumulators);
          if (i == 1) load_ahead();
          slice = warp_.core().load(tiles, i);
        } else {
          const Values later = warp_.core().load(tiles, i);
          if (i == 1) load_ahead();
          warp_.core().add(std::exchange(slice, later), accumulators);
        }
      }
      const Values first_slice = first_slice_in(next_stage);
      warp_.core().add(slice, accumulators);
      builder_.assign(held.accumulators, accumulators);
      builder_.assign(held.first_slice, first_slice);
      append(next, {step + 1, next_stage});
      return Iteration{next, step + 1 < end_step};
    });
  }

  /// Waits until the stage is full, and loads its first slice.
  Values first_slice_in(Value stage) const {
    wait(spec_.stages - 2);
    builder_.barrier();
    return warp_.core().load(tiles_in(stage), 0);
  }

  Values multiply(Values state) const {
    const Values accumulators = builder_.variables(warp_.zero_accumulators());
    const Held held{accumulators,
                    builder_.variables(first_slice_in(builder_.integer(Type::u32, 0)))};
    append(state, {work_.first_step, builder_.integer(Type::u32, 0)});
    const bool has_whole_loads =
        spec_.core == Core::mma && is_async() && spec_.a_has_vectors && spec_.b_has_vectors;
    // A branch inside the loop costs about what it saves, but the largest step is too long to
    // compile twice.
    const bool has_two_loops = has_whole_loads && spec_.tile_m * spec_.tile_n <= 128 * 128;
    if (has_two_loops) {
      const int ahead = spec_.stages - 1;
      const Value end_step = whole_steps();
      state = builder_.replace_if(work_.first_step + ahead < end_step, state, [&] {
        return main_loop(state, held, end_step - ahead, Loads::whole);
      });
    }
    main_loop(state, held, work_.end_step,
              has_whole_loads && !has_two_loops ? Loads::by_step : Loads::any);
    return accumulators;
  }

  Values tiles_in(Value stage) const {
    Values tiles;
    tiles.reserve(tiles_.size());
    for (size_t factor = 0; factor < tiles_.size(); ++factor)
      tiles.push_back(tile_in(stage, factor));
    return tiles;
  }

  ptxgen::Builder& builder_;
  const Spec& spec_;
  Declared parameters_;
  WorkTile work_;
  WarpProduct warp_;
  std::vector<TileLoader> loaders_;
  /// This has the address of each factor's stages in shared memory.
  Values tiles_;
};

}  // namespace

void emit_multistage(ptxgen::Builder& builder, const Graph& graph, const Spec& spec) {
  MultistageKernel(builder, graph, spec).emit();
}

}  // namespace ocblas::templates::gemm
