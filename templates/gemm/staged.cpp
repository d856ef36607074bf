#include "ptxgen/async.hpp"
#include "templates/elements.hpp"
#include "templates/gemm/cores.hpp"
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
      loaders_.emplace_back(spec, factor, arrays_.factors[factor], item_);
      panels_.push_back(
          builder.shared_memory(static_cast<uint32_t>(spec.stages * Panel(spec, factor).bytes)));
    }
  }

  void emit() const {
    wait_for_inputs(builder_);
    builder_.loop(std::array{builder_.integer(Type::u32, 0)}, [&](const Values& state) {
      load(state[0], item_.first_step + state[0]);
      return Pass{{state[0] + 1}, state[0] + 1 < spec_.stages - 1};
    });
    const Values sums = multiply();
    wait(0);
    builder_.if_((warp_row_ < item_.rows) & (warp_column_ < item_.columns), [&] {
      work_.with_whole_sums(item_, warp_, sums, [&](const Values& whole) { finish(whole); });
    });
  }

 private:
  bool is_async() const { return builder_.target().has(ptxgen::kAsyncCopies); }

  void wait(int pending) const {
    if (is_async()) wait_for_copies(builder_, pending);
  }

  Value panel_in(Value stage, size_t factor) const {
    return panels_[factor] + stage * Panel(spec_, factor).bytes;
  }

  /// A step past the end reads nothing.
  void load(Value stage, Value step) const {
    const Value left =
        convert(Type::s32, min(work_.k() - convert(Type::u64, step) * spec_.tile_k, spec_.tile_k));
    const Value k_left = select(step < item_.end_step, left, 0);
    for (size_t factor = 0; factor < loaders_.size(); ++factor)
      loaders_[factor].load(panel_in(stage, factor), step, k_left);
    if (is_async()) commit_copies(builder_);
  }

  Values multiply() const {
    const int count = spec_.tile_m * spec_.tile_n / spec_.block_threads();
    Values initial(static_cast<size_t>(count), builder_.real(carried_type(spec_.dtype), 0));
    append(initial, {item_.first_step, builder_.integer(Type::u32, 0)});
    const Values last = builder_.loop(initial, [&](const Values& state) {
      Values sums(state.begin(), state.end() - 2);
      const Value step = state[sums.size()];
      const Value stage = state.back();
      wait(spec_.stages - 2);
      builder_.barrier();
      load(select(stage == 0, spec_.stages - 1, stage - 1), step + (spec_.stages - 1));
      Values starts;
      for (size_t factor = 0; factor < panels_.size(); ++factor)
        starts.push_back(panel_in(stage, factor) +
                         (factor == 0 ? warp_row_ : warp_column_) * Panel(spec_, factor).line_step);
      core_->add_step(starts, sums);
      append(sums, {step + 1, select(stage == spec_.stages - 1, 0, stage + 1)});
      return Pass{sums, step + 1 < item_.end_step};
    });
    return {last.begin(), last.end() - 2};
  }

  void finish(const Values& sums) const {
    const auto at_once = static_cast<size_t>(16 / spec_.run_length());
    const std::vector<Patch> patches = core_->patches();
    Epilogue epilogue(graph_, spec_, arrays_, item_, warp_row_ + core_->row(),
                      warp_column_ + core_->column());
    for (size_t i = 0; i < patches.size(); i += at_once)
      epilogue.finish(std::span(patches).subspan(i, std::min(at_once, patches.size() - i)), sums);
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
