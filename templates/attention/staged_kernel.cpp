// This kernel's threads copy the factors to shared memory themselves, a tile ahead. It serves
// every target and layout, gathered keys, and few queries with their keys split over blocks.

#include "ptxgen/ir/async.hpp"
#include "templates/attention/hidden_values.hpp"
#include "templates/attention/merge.hpp"
#include "templates/attention/row_copier.hpp"
#include "templates/attention/warp_products.hpp"
#include "templates/common/loops.hpp"

namespace ocblas::templates::attention {
namespace {

using ptxgen::Value;

/// This computes one tile of the result's columns.
class StagedTile {
 public:
  StagedTile(const Work& work, Value buffer, Value first_column)
      : work_(work),
        context_(work.context),
        builder_(context_.builder),
        spec_(context_.spec),
        buffer_(buffer),
        first_column_(first_column),
        warp_row_((context_.warp & (spec_.row_warps - 1)) * kWarpRows),
        warp_key_((context_.warp >> log2_of(spec_.row_warps)) * spec_.warp_keys()),
        row_(work.first_row + warp_row_ + (builder_.lane_index() >> 2)) {}

  void emit(Value split) const {
    if (spec_.depth > 0) load_queries();
    const KeyTiles tiles(work_, split, context_.parameters.splits.size);
    const Softmax softmax(work_, row_);
    const Values accumulators =
        builder_.variables(Values(spec_.width / 2U, builder_.real(spec_.sum_type(), 0)));
    std::vector<Copy> copies;
    if (spec_.depth > 0) copies.push_back(copy_of(kKeys, spec_.depth, context_.word(0)));
    copies.push_back(copy_of(kValues, spec_.width, first_column_));
    // The state is the stage to fill, the tile in the other, and the tile to take if there is none.
    const Value none = context_.word(0);
    const Values initial{none, none, select(split == 0, KeyTile::first(context_).code, 0)};
    builder_.loop(initial, [&](const Values& state) {
      const KeyTile next = tiles.next();
      const KeyTile fresh{select(next.exists(), next.code, state[2])};
      const KeyTile loaded{state[1]};
      builder_.if_(loaded.exists(), [&] {
        wait();
        builder_.barrier();
      });
      builder_.if_(fresh.exists(), [&] { load(fresh, stage_at(state[0]), copies); });
      if (is_async()) commit_copies(builder_);
      builder_.if_(loaded.exists(),
                   [&] { compute(loaded, stage_at(state[0] ^ 1), softmax, accumulators); });
      for (const Copy& copy : copies) {
        if (!copy.waiting.empty())
          builder_.if_(fresh.exists(), [&] { finish(fresh, stage_at(state[0]), copy); });
      }
      return ptxgen::Builder::Iteration{{state[0] ^ 1, fresh.code, none}, fresh.exists()};
    });
    wait();
    Merge(work_, split, buffer_).finish(softmax, accumulators, first_column_);
  }

 private:
  /// Keys or values of a byte wait in registers while the tile before them is computed.
  struct Copy {
    Factor factor;
    RowCopier copier;
    Values waiting;
  };

  Copy copy_of(Factor factor, int columns, Value first_column) const {
    const RowCopier copier(work_, factor, spec_.tile_keys, columns, first_column);
    return {factor, copier, builder_.variables(Values(copier.waiting_words(), context_.word(0)))};
  }

  bool is_async() const { return builder_.target().has(ptxgen::kAsyncCopies); }

  void wait() const {
    if (is_async()) wait_for_copies(builder_, 0);
  }

  /// A stage has its values, and then its keys.
  Value stage_at(Value stage) const {
    return buffer_ + spec_.queries_bytes() + stage * spec_.stage_bytes();
  }
  Value keys_in(Value stage) const { return stage + spec_.tile_keys * spec_.pitch_of(spec_.width); }

  void load_queries() const {
    const RowCopier copier(work_, kQueries, spec_.tile_rows(), spec_.depth, context_.word(0));
    const size_t array = context_.formula.factors[kQueries].array;
    copier.copy(buffer_, work_.row_of(array, work_.first_row + copier.own_row()),
                context_.parameters.rows - work_.first_row);
  }

  void load(KeyTile tile, Value stage, const std::vector<Copy>& copies) const {
    const Value first = tile.first_key(spec_);
    const Value inside = context_.parameters.keys - first;
    Points own = Points(work_, {row_}).with_keys({first + copies[0].copier.own_row()});
    Values addresses;
    for (const Copy& copy : copies) addresses.push_back(own.address_of(copy.factor, 0));
    for (size_t i = 0; const auto& [factor, copier, waiting] : copies) {
      if (waiting.empty()) {
        copier.copy(factor == kKeys ? keys_in(stage) : stage, addresses[i++], inside);
      } else {
        builder_.assign(waiting, copier.load(addresses[i++]));
      }
    }
  }

  void finish(KeyTile tile, Value stage, const Copy& copy) const {
    const Value inside = context_.parameters.keys - tile.first_key(spec_);
    copy.copier.store(copy.factor == kKeys ? keys_in(stage) : stage, copy.waiting, inside);
  }

  void compute(KeyTile tile, Value stage, const Softmax& softmax,
               const Values& accumulators) const {
    if (context_.formula.visible) {
      builder_.if_(tile.is_partial(), [&] {
        clear_hidden_values(work_, tile, builder_.thread_index(), spec_.warps() * ptxgen::kWarpSize,
                            [&](Value key, Value vector) {
                              return stage + key * spec_.pitch_of(spec_.width) +
                                     vector * kVectorBytes;
                            });
        builder_.barrier();
      });
    }
    const Value first_key = tile.first_key(spec_) + warp_key_;
    const WarpProducts products(work_, buffer_ + warp_row_ * spec_.pitch_of(spec_.depth));
    Values weights = builder_.variables(
        spec_.depth > 0 ? products.scores(keys_in(stage) + warp_key_ * spec_.pitch_of(spec_.depth))
                        : products.scores_in_place(row_, first_key));
    Softmax::rescale(accumulators, softmax.weigh(weights, first_key, tile.is_partial()));
    products.accumulate(weights, stage + warp_key_ * spec_.pitch_of(spec_.width), accumulators);
  }

  const Work& work_;
  const Context& context_;
  ptxgen::Builder& builder_;
  const Spec& spec_;
  Value buffer_;
  Value first_column_;
  /// These place the warp in a tile.
  Value warp_row_;
  Value warp_key_;
  Value row_;
};

}  // namespace

ptxgen::Kernel emit_staged(std::string name, const Graph& graph, const Spec& spec) {
  ptxgen::Builder builder(std::move(name), ptxgen::find_target(spec.sm).value(),
                          spec.warps() * ptxgen::kWarpSize);
  builder.set_resident_blocks(1);
  const Context context(builder, graph, spec);
  const FastDivisor::Division block = context.parameters.splits.divide(builder.block_index());
  const Work work(context, block.quotient);
  const Value buffer = builder.shared_memory(static_cast<uint32_t>(spec.staged_bytes()));
  wait_for_inputs(builder);
  if (spec.core == Core::mma) {
    StagedTile(work, buffer, context.word(0)).emit(block.remainder);
  } else {
    for_range(context.word(0), context.parameters.columns, spec.width, [&](Value column) {
      StagedTile(work, buffer, column).emit(block.remainder);
      builder.barrier();
    });
  }
  return std::move(builder).finish();
}

}  // namespace ocblas::templates::attention
