// This is Hopper's kernel for many queries. Its blocks are persistent, and take work tiles by
// ticket. Each consumer warpgroup has 64 rows of a work tile.

#include "templates/attention/channels.hpp"

namespace ocblas::templates::attention {

using ptxgen::Value;

// Each channel starts on a multiple of 1,024 bytes.
int wgmma_shared_bytes(const Spec& spec) {
  const int squares =
      spec.query_stages * squares_in(spec.tile_rows()) * squares_in(spec.depth) +
      spec.stages * squares_in(spec.tile_keys) * (squares_in(spec.depth) + squares_in(spec.width));
  return squares * kSquareBytes + spec.warps() * kPieceRows * kPiecePitch + (2 << 10) + 256;
}

Channels::Channels(const Context& its_context)
    : context(its_context),
      queries(context, context.spec.query_stages,
              squares_in(context.spec.tile_rows()) * squares_in(context.spec.depth)),
      keys(context, context.spec.stages,
           squares_in(context.spec.tile_keys) * squares_in(context.spec.depth)),
      values(context, context.spec.stages,
             squares_in(context.spec.tile_keys) * squares_in(context.spec.width),
             context.formula.visible ? kCheckers : 0),
      checks(context.builder.shared_memory(8U * context.spec.stages)) {}

void Channels::set_up() const {
  for (const Channel* channel : {&queries, &keys, &values}) channel->set_up();
  for (int stage = 0; stage < context.spec.stages; ++stage)
    context.builder.init_mbarrier(checks + 8 * stage, kCheckers);
}

ptxgen::Kernel emit_wgmma(std::string name, const Graph& graph, const Spec& spec) {
  ptxgen::Builder builder(std::move(name), ptxgen::find_target(spec.sm).value(),
                          (spec.warps() + 4) * ptxgen::kWarpSize);
  builder.set_resident_blocks(1);
  const Context context(builder, graph, spec);
  const Channels channels(context);
  builder.if_(context.warp == spec.warps(), [&] {
    builder.if_(elect(builder), [&] {
      for (const Value map : context.parameters.maps) prefetch_tensor_map(map);
      channels.set_up();
      builder.publish_mbarriers();
    });
  });
  builder.barrier();
  wait_for_inputs(builder);
  // The producer's registers go to the consumers, but for those that a mask's bounds take.
  const int kept = !context.formula.visible                                              ? 40
                   : context.formula.depends(*context.formula.visible, Formula::kMemory) ? 72
                                                                                         : 56;
  builder.if_else(
      context.warp >= spec.warps(),
      [&] {
        yield_registers(builder, kept);
        builder.if_(context.warp == spec.warps(), [&] { produce(channels); });
        if (!context.formula.visible) return;
        const int first = spec.warps() + kFirstChecker;
        builder.if_(context.warp >= first, [&] { check_values(channels, context.warp - first); });
      },
      [&] {
        take_registers(builder, (504 - kept) / 2);
        consume(channels);
      });
  return std::move(builder).finish();
}

}  // namespace ocblas::templates::attention
