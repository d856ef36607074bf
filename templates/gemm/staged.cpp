#include <utility>

#include "ptxgen/ir/async.hpp"
#include "templates/elements.hpp"
#include "templates/gemm/cores.hpp"
#include "templates/gemm/epilogue.hpp"
#include "templates/gemm/panel.hpp"
#include "templates/gemm/walks.hpp"

namespace ocblas::templates::gemm {
namespace {

using ptxgen::Type;
using ptxgen::Value;
using Pass = ptxgen::Builder::Pass;

class StagedWalk {
 public:
  StagedWalk(ptxgen::Builder& builder, const Graph& graph, const Spec& spec)
      : builder_(builder),
        graph_(graph),
        spec_(spec),
        work_(builder, spec),
        arrays_(builder, graph, spec),
        item_(work_.item(builder.block_index())),
        core_(make_multiplier(builder, spec)),
        warp_(builder.thread_index() >> log2_of(ptxgen::kWarpSize)),
        warp_row_((warp_ >> log2_of(spec.warps_n)) * (spec.tile_m / spec.warps_m)),
        warp_column_((warp_ & (spec.warps_n - 1)) * (spec.columns() / spec.warps_n)) {
    for (size_t factor = 0; factor < arrays_.factors.size(); ++factor) {
      loaders_.emplace_back(spec, factor, arrays_.factors[factor], item_, work_.k());
      panels_.push_back(
          builder.shared_memory(static_cast<uint32_t>(spec.stages * Panel(spec, factor).bytes)));
    }
  }

  void emit() const {
    wait_for_inputs(builder_);
    // A gate that set the number of steps instead would cost the FMA core 6%.
    const Gate& gate = arrays_.factors[0].gate;
    const auto product = [&] { return multiply(load_first_stages()); };
    const Values sums = gate ? builder_.replace_if(*gate, zero_sums(), product) : product();
    wait(0);
    builder_.if_((warp_row_ < item_.rows) & (warp_column_ < item_.columns), [&] {
      work_.with_whole_sums(item_, warp_, sums, [&](const Values& whole) { finish(whole); });
    });
  }

 private:
  /// Variables that go from step to step.
  struct Held {
    Values sums;
    Values first_slice;
  };

  bool is_async() const { return builder_.target().has(ptxgen::kAsyncCopies); }

  void wait(int pending) const {
    if (is_async()) wait_for_copies(builder_, pending);
  }

  Value panel_in(Value stage, size_t factor) const {
    return panels_[factor] + stage * Panel(spec_, factor).bytes;
  }

  /// Gives each factor's next source.
  Values load(Value stage, const Values& sources, Value step, bool is_whole) const {
    Values next;
    for (size_t factor = 0; factor < loaders_.size(); ++factor) {
      const PanelLoader& loader = loaders_[factor];
      const Value panel = panel_in(stage, factor);
      is_whole ? loader.load_whole(panel, sources[factor])
               : loader.load(panel, sources[factor], step);
      next.push_back(loader.next_source(sources[factor]));
    }
    if (is_async()) commit_copies(builder_);
    return next;
  }

  Values load_first_stages() const {
    Values initial;
    for (const PanelLoader& loader : loaders_) initial.push_back(loader.first_source());
    initial.push_back(builder_.integer(Type::u32, 0));
    const Values last = builder_.loop(initial, [&](const Values& state) {
      const Value stage = state.back();
      Values next = load(stage, state, item_.first_step + stage, false);
      next.push_back(stage + 1);
      return Pass{next, stage + 1 < spec_.stages - 1};
    });
    return run_in(last, 0, loaders_.size());
  }

  /// The state is the sources, the step and its stage. The block meets before a step's last slice
  /// and not after it, so that warps multiply while they wait for the next step's first.
  Values run_steps(const Values& initial, const Held& held, Value end_step,
                   bool loads_whole) const {
    return builder_.loop(initial, [&](const Values& state) {
      const Value step = state[loaders_.size()];
      const Value stage = state.back();
      const Value next_stage = select(stage == spec_.stages - 1, 0, stage + 1);
      const Values starts = starts_in(stage);
      Values sums = held.sums;
      Values slice = held.first_slice;
      Values next;
      for (int i = 1; i < core_->slices(); ++i) {
        const Values later = core_->load(starts, i);
        if (i == 1)
          next = load(select(stage == 0, spec_.stages - 1, stage - 1), state,
                      step + (spec_.stages - 1), loads_whole);
        core_->add(std::exchange(slice, later), sums);
      }
      const Values first_slice = first_slice_in(next_stage);
      core_->add(slice, sums);
      builder_.assign(held.sums, sums);
      builder_.assign(held.first_slice, first_slice);
      append(next, {step + 1, next_stage});
      return Pass{next, step + 1 < end_step};
    });
  }

  /// Waits until the stage is full.
  Values first_slice_in(Value stage) const {
    wait(spec_.stages - 2);
    builder_.barrier();
    return core_->load(starts_in(stage), 0);
  }

  Values zero_sums() const {
    const auto count = static_cast<size_t>(spec_.tile_m * spec_.tile_n / spec_.block_threads());
    Values zeros(count, builder_.real(carried_type(spec_.dtype), 0));
    return zeros;
  }

  Values multiply(Values state) const {
    const Values sums = builder_.variables(zero_sums());
    const Held held{sums, builder_.variables(first_slice_in(builder_.integer(Type::u32, 0)))};
    append(state, {item_.first_step, builder_.integer(Type::u32, 0)});
    // A branch inside the loop would cost what it saves. FMA's step is too long to compile twice.
    if (spec_.core == Core::warp) {
      Value whole_steps = item_.end_step;
      for (const PanelLoader& loader : loaders_)
        whole_steps = min(whole_steps, loader.whole_steps());
      const int ahead = spec_.stages - 1;
      state = builder_.replace_if(item_.first_step + ahead < whole_steps, state, [&] {
        return run_steps(state, held, whole_steps - ahead, true);
      });
    }
    run_steps(state, held, item_.end_step, false);
    return sums;
  }

  /// Of this warp's lines in each panel.
  Values starts_in(Value stage) const {
    Values starts;
    starts.reserve(panels_.size());
    for (size_t factor = 0; factor < panels_.size(); ++factor)
      starts.push_back(panel_in(stage, factor) +
                       (factor == 0 ? warp_row_ : warp_column_) * Panel(spec_, factor).line_step);
    return starts;
  }

  void finish(const Values& sums) const {
    const Epilogue epilogue(graph_, spec_, arrays_, item_, warp_row_ + core_->row(),
                            warp_column_ + core_->column());
    epilogue.finish(core_->patches(), static_cast<size_t>(16 / spec_.run_length()), sums);
  }

  ptxgen::Builder& builder_;
  const Graph& graph_;
  const Spec& spec_;
  // The parameters are declared in the order of these two.
  Work work_;
  Arrays arrays_;
  Item item_;
  std::unique_ptr<Multiplier> core_;
  Value warp_;
  Value warp_row_;
  Value warp_column_;
  std::vector<PanelLoader> loaders_;
  Values panels_;  ///< each factor's stages
};

}  // namespace

void walk_staged(ptxgen::Builder& builder, const Graph& graph, const Spec& spec) {
  StagedWalk(builder, graph, spec).emit();
}

}  // namespace ocblas::templates::gemm
