// These are the warps of the wgmma kernel that get the factors ready.

#include "templates/attention/channels.hpp"
#include "templates/attention/hidden_values.hpp"

namespace ocblas::templates::attention {
namespace {

using ptxgen::Type;
using ptxgen::Value;

class WorkLoader {
 public:
  WorkLoader(const Channels& channels, const Work& work)
      : channels_(channels), work_(work), context_(work.context), spec_(context_.spec) {
    Points points = Points(work, {work.first_row}).with_keys({context_.word(0)});
    for (const Factor factor : {kQueries, kKeys, kValues}) {
      const size_t array = context_.formula.factors[factor].array;
      const Value start =
          factor == kQueries ? work.arrays[array].start : points.address_of(factor, 0);
      maps_[factor] = {context_.parameters.maps[factor],
                       {},
                       start - context_.declarer.declared_arrays[array].start};
    }
  }

  /// Loads all the work tile's factors, and returns the state after its last keys. A tile waits
  /// until the next is found, so that the last can say that it is. One lane runs `meanwhile` after
  /// the first loads, while it would only wait.
  PipelineState load(PipelineState queries, PipelineState first,
                     const std::function<void()>& meanwhile) const {
    ptxgen::Builder& builder = context_.builder;
    const KeyTiles tiles(work_, context_.word(0), context_.word(1));
    const std::array initial{first.stage, first.parity, context_.word(0), context_.word(1)};
    const Values last = builder.loop(initial, [&](const Values& carried) {
      const PipelineState state{carried[0], carried[1]};
      const KeyTile held{carried[2]};
      const KeyTile next = tiles.next();
      const Value sends = held.exists() | ~next.exists();
      builder.if_(sends, [&] {
        builder.if_(elect(builder), [&] {
          const KeyTile tile{select(held.exists(), held.code, KeyTile::first(context_).code)};
          load_keys(state, tile, ~next.exists());
          builder.if_(carried[3] != 0, [&] { load_queries(queries); });
          load_values(state, tile);
          builder.if_(carried[3] != 0, meanwhile);
        });
        builder.warp_barrier();
      });
      const PipelineState after = channels_.keys.after(state);
      return ptxgen::Builder::Iteration{
          {select(sends, after.stage, state.stage), select(sends, after.parity, state.parity),
           next.code, select(sends, 0, carried[3])},
          next.exists()};
    });
    return {last[0], last[1]};
  }

 private:
  void load_squares(Factor factor, const Channel& channel, PipelineState state,
                    const std::array<Value, 2>& note, Value first_row, int rows) const {
    const int down = squares_in(rows);
    const int across = squares_in(factor == kValues ? spec_.width : spec_.depth);
    channel.open(state, note, down * across);
    for (int i = 0; i < down * across; ++i) {
      const int row = factor == kValues ? i / across : i % down;
      const int column = factor == kValues ? i % across : i / down;
      load_tile(channel.address_of(state) + i * kSquareBytes, channel.full(state.stage),
                maps_[factor].box(context_.builder.integer(Type::u64, int64_t{column} * kGroup),
                                  convert(Type::u64, first_row + row * kGroup), {}));
    }
  }

  void load_queries(PipelineState state) const {
    load_squares(kQueries, channels_.queries, state, {work_.number, work_.number}, work_.first_row,
                 spec_.tile_rows());
  }

  void load_keys(PipelineState state, KeyTile tile, Value is_last) const {
    const Value note = select(is_last, tile.code * 2 + 1, tile.code * 2);
    load_squares(kKeys, channels_.keys, state, {note, note}, tile.first_key(spec_),
                 spec_.tile_keys);
  }

  void load_values(PipelineState state, KeyTile tile) const {
    load_squares(kValues, channels_.values, state, {work_.number, tile.code}, tile.first_key(spec_),
                 spec_.tile_keys);
  }

  const Channels& channels_;
  const Work& work_;
  const Context& context_;
  const Spec& spec_;
  std::array<TmaOperand, 3> maps_;
};

}  // namespace

// Each work tile takes one ticket, so the last leaves the counter at 0.
void produce(const Channels& channels) {
  const Context& context = channels.context;
  ptxgen::Builder& builder = context.builder;
  const auto& parameters = context.parameters;
  const Value zero = context.word(0);
  const Values last = builder.loop(
      std::array{builder.block_index(), zero, zero, zero, zero}, [&](const Values& carried) {
        const Work work(context, carried[0]);
        const Values ticket = builder.variables({&zero, 1});
        const PipelineState own{carried[1], carried[2]};
        const PipelineState keys =
            WorkLoader(channels, work).load(own, {carried[3], carried[4]}, [&] {
              builder.assign(ticket,
                             {builder.take_ticket(parameters.tickets, parameters.work_tiles - 1)});
            });
        const Value next = largest_in_warp(ticket[0]) + parameters.blocks;
        const PipelineState queries = channels.queries.after(own);
        return ptxgen::Builder::Iteration{
            {next, queries.stage, queries.parity, keys.stage, keys.parity},
            next < parameters.work_tiles};
      });
  builder.if_(elect(builder), [&] {
    const std::array none{context.word(kNoWork), zero};
    channels.queries.open({last[1], last[2]}, none, 0);
    channels.values.open({last[3], last[4]}, none, 0);
  });
}

void check_values(const Channels& channels, Value warp) {
  const Context& context = channels.context;
  ptxgen::Builder& builder = context.builder;
  const int row_bytes = squares_in(context.spec.width) * kSquareBytes;
  builder.loop(std::array{context.word(0), context.word(0)}, [&](const Values& carried) {
    const PipelineState state{carried[0], carried[1]};
    const Value number = channels.values.read(state);
    const KeyTile tile{channels.values.read(state, 1)};
    builder.if_(tile.is_partial(), [&] {
      clear_hidden_values(
          Work(context, number), tile, warp * ptxgen::kWarpSize + builder.lane_index(),
          kCheckers * ptxgen::kWarpSize, [&](Value key, Value vector) {
            const Value square = (key >> 6) * row_bytes + (vector >> 3) * kSquareBytes;
            return channels.values.address_of(state) + square + (key & 63) * kLineBytes +
                   ((vector ^ key) & 7) * kVectorBytes;
          });
      publish_shared(builder);
    });
    channels.values.release(state);
    builder.if_(builder.lane_index() == 0, [&] { builder.arrive(channels.checked(state)); });
    const PipelineState next = channels.values.after(state);
    return ptxgen::Builder::Iteration{{next.stage, next.parity}, number != kNoWork};
  });
}

}  // namespace ocblas::templates::attention
