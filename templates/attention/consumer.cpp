// A consumer warpgroup of the wgmma kernel starts the next tile's scores together with the last
// tile's values, and weighs the first while the second runs.

#include "templates/attention/channels.hpp"
#include "templates/attention/epilogue.hpp"
#include "templates/attention/softmax.hpp"

namespace ocblas::templates::attention {
namespace {

using ptxgen::Type;
using ptxgen::Value;

/// One wgmma takes so many of k.
constexpr int kSlice = 16;

class Consumer {
 public:
  /// `queries` is the state of their channel, and `pieces` is the warp's shared memory.
  Consumer(const Channels& channels, const Work& work, PipelineState queries, Value pieces)
      : channels_(channels),
        work_(work),
        context_(work.context),
        builder_(context_.builder),
        spec_(context_.spec),
        queries_(queries),
        pieces_(pieces),
        group_(context_.warp >> 2),
        first_row_(work.first_row + context_.warp * kWarpRows),
        softmax_(work, first_row_ + (builder_.lane_index() >> 2)),
        accumulators_(builder_.variables(Values(spec_.width / 2U, builder_.real(Type::f32, 0)))) {}

  /// Returns the state after the work tile's last keys.
  PipelineState run(PipelineState first) const {
    const Value first_note = channels_.keys.read(first);
    Values scores = start_scores(first);
    wait_for_wgmmas(builder_, 0);
    weigh(scores, first, first_note);
    const Values weights = builder_.variables(pack(spec_.dtype, scores));
    const Values last = builder_.variables(std::array{first.stage, first.parity});
    const PipelineState before{last[0], last[1]};
    builder_.if_((first_note & 1) == 0, [&] {
      const Value second_note = channels_.keys.read(channels_.keys.after(first));
      builder_.loop({&second_note, 1}, [&](const Values& note) {
        const PipelineState state = channels_.keys.after(before);
        const Value next_note = step(before, state, note[0], weights);
        builder_.assign(last, {state.stage, state.parity});
        return ptxgen::Builder::Iteration{{next_note}, (note[0] & 1) == 0};
      });
    });
    start_values(before, weights);
    wait_for_wgmmas(builder_, 0);
    channels_.values.release(before);
    store();
    return channels_.keys.after(before);
  }

 private:
  Values start_scores(PipelineState state) const {
    const ptxgen::MmaType type = info_of(spec_.dtype).mma_type.value();
    const Values scores =
        builder_.variables(Values(spec_.tile_keys / 2U, builder_.real(Type::f32, 0)));
    const Values a =
        wgmma_descriptors(channels_.queries.address_of(queries_) + group_ * kSquareBytes, false);
    const Values b = wgmma_descriptors(channels_.keys.address_of(state), false);
    wgmma_fence(builder_);
    for (int k = 0; k < spec_.depth; k += kSlice) {
      const auto quarter = static_cast<size_t>(k % kGroup / kSlice);
      const int line = k / kGroup * kLineBytes >> 4;
      wgmma({type, false, false, false, k == 0}, scores, a[quarter] + line * spec_.tile_rows(),
            b[quarter] + line * spec_.tile_keys);
    }
    commit_wgmmas(builder_);
    return scores;
  }

  void start_values(PipelineState state, const Values& weights) const {
    const Values b = wgmma_descriptors(channels_.values.wait(state), true);
    if (context_.formula.visible)
      builder_.wait_for_mbarrier(channels_.checked(state), state.parity);
    wgmma_fence(builder_);
    for (size_t i = 0; i < weights.size() / 4; ++i) {
      const int row = static_cast<int>(i / 4) * squares_in(spec_.width) * kSquareBytes >> 4;
      wgmma({info_of(spec_.dtype).mma_type.value(), false, true, true}, accumulators_,
            slice_of(weights, i, 4), b[i % 4] + row);
    }
    commit_wgmmas(builder_);
  }

  Softmax::Rows weigh(Values& scores, PipelineState state, Value note) const {
    channels_.keys.release(state);
    builder_.if_((note & 1) != 0, [&] { channels_.queries.release(queries_); });
    const KeyTile tile{note >> 1};
    return softmax_.weigh(scores, tile.first_key(spec_), tile.is_partial());
  }

  /// Returns the next keys' note. Without the wait for that, ptxas would wait for the values before
  /// it starts on the exponentials.
  Value step(PipelineState before, PipelineState state, Value note, const Values& weights) const {
    Values scores = start_scores(state);
    start_values(before, weights);
    wait_for_wgmmas(builder_, 1);
    const Softmax::Rows factors = weigh(scores, state, note);
    const Values next = builder_.replace_if((note & 1) == 0, {&note, 1}, [&] {
      return Values{channels_.keys.read(channels_.keys.after(state))};
    });
    wait_for_wgmmas(builder_, 0);
    channels_.values.release(before);
    builder_.assign(weights, pack(spec_.dtype, scores));
    const auto rescale = [&] { Softmax::rescale(accumulators_, factors); };
    // The peaks soon stop rising, but a branch costs as much as a few accumulators.
    spec_.width > kGroup ? builder_.if_((factors[0] != 1) | (factors[1] != 1), rescale) : rescale();
    return next[0];
  }

  /// The results change lanes in shared memory, so that each lane has whole vectors.
  void store_piece(size_t row, int first_column, Value factor, Value logsumexp) const {
    constexpr int kLength = 8;
    const Value lane = builder_.lane_index();
    const int columns = std::min(kPieceColumns, spec_.width - first_column);
    const Value own = pieces_ + (lane >> 2) * kPiecePitch + (lane & 3) * 8;
    builder_.warp_barrier();
    for (int column = 0; column < columns; column += 8) {
      const size_t i = static_cast<size_t>(first_column + column) / 2 + 2 * row;
      builder_.store(own, std::array{accumulators_[i] * factor, accumulators_[i + 1] * factor},
                     4 * column);
    }
    builder_.warp_barrier();
    const Value from = pieces_ + (lane >> 2) * kPiecePitch + (lane & 3) * (4 * kLength);
    std::vector<Values> vectors;
    for (int column = 0; column < columns; column += 4 * kLength) {
      const Value back =
          select((lane & 3) * kLength < columns - column, 0, context_.word(8 * kLength));
      Values& results = vectors.emplace_back(builder_.load(Type::f32, 4, from - back, 4 * column));
      append(results, builder_.load(Type::f32, 4, from - back, 4 * column + kVectorBytes));
    }
    for (int column = first_column; const Values& results : vectors) {
      Epilogue(work_).store(first_row_ + (lane >> 2) + 8 * row, (lane & 3) * kLength + column,
                            results, logsumexp);
      column += 4 * kLength;
    }
  }

  void store() const {
    const Softmax::Rows peaks = softmax_.peaks();
    const Softmax::Rows totals = softmax_.totals();
    const Value lane = builder_.lane_index();
    for (size_t row = 0; row < peaks.size(); ++row) {
      const Value logsumexp = logsumexp_of(peaks[row], totals[row]);
      for (int column = 0; column < spec_.width; column += kPieceColumns)
        store_piece(row, column, normalizer_of(spec_, totals[row]), logsumexp);
      const Epilogue epilogue(work_);
      if (!epilogue.has_row_outputs()) continue;
      builder_.warp_barrier();
      builder_.if_((lane & 3) == 0,
                   [&] { epilogue.store_row(first_row_ + (lane >> 2) + 8 * row, logsumexp); });
    }
  }

  const Channels& channels_;
  const Work& work_;
  const Context& context_;
  ptxgen::Builder& builder_;
  const Spec& spec_;
  PipelineState queries_;
  Value pieces_;
  Value group_;
  /// This is the warp's.
  Value first_row_;
  Softmax softmax_;
  Values accumulators_;
};

}  // namespace

void consume(const Channels& channels) {
  const Context& context = channels.context;
  ptxgen::Builder& builder = context.builder;
  const Value zero = context.word(0);
  constexpr int kPieceBytes = kPieceRows * kPiecePitch;
  const Value pieces =
      builder.shared_memory(static_cast<uint32_t>(context.spec.warps() * kPieceBytes)) +
      context.warp * kPieceBytes;
  const Value first = channels.queries.read({zero, zero});
  builder.loop(std::array{first, zero, zero, zero, zero}, [&](const Values& carried) {
    const Work work(context, carried[0]);
    const PipelineState own{carried[1], carried[2]};
    const PipelineState keys = Consumer(channels, work, own, pieces).run({carried[3], carried[4]});
    const PipelineState queries = channels.queries.after(own);
    const Value next = channels.queries.read(queries);
    return ptxgen::Builder::Iteration{
        {next, queries.stage, queries.parity, keys.stage, keys.parity}, next != kNoWork};
  });
}

}  // namespace ocblas::templates::attention
