#include "templates/gemm/ring.hpp"

#include "templates/axes.hpp"

namespace ocblas::templates::gemm {

using ptxgen::Type;
using ptxgen::Value;
using Pass = ptxgen::Builder::Pass;

int stage_bytes(const Spec& spec) { return (spec.tile_m + spec.tile_n) * kLineBytes; }

Ring::Ring(ptxgen::Builder& builder, const Spec& spec, std::span<const Mapped> maps)
    : builder_(builder),
      spec_(spec),
      maps_(maps),
      stages_(builder.shared_memory(static_cast<uint32_t>(spec.stages * stage_bytes(spec_)), 1024)),
      mbarriers_(builder.shared_memory(16U * spec.stages)) {}

void Ring::set_up() const {
  for (const Mapped& mapped : maps_) prefetch_tensor_map(mapped.map);
  for (int stage = 0; stage < spec_.stages; ++stage) {
    const Value number = builder_.integer(Type::u32, stage);
    builder_.init_mbarrier(filled(number), 1);
    builder_.init_mbarrier(emptied(number), spec_.warps() * spec_.cluster_blocks);
  }
}

Turn Ring::for_each_step(const Item& item, Turn first,
                         const std::function<void(Value step, Turn)>& body) const {
  const Values last = builder_.loop(std::array{item.first_step, first.stage, first.parity},
                                    [&](const Values& state) {
                                      const Turn turn{state[1], state[2]};
                                      body(state[0], turn);
                                      const Value wraps = turn.stage == spec_.stages - 1;
                                      return Pass{{state[0] + 1, select(wraps, 0, turn.stage + 1),
                                                   select(wraps, turn.parity ^ 1, turn.parity)},
                                                  state[0] + 1 < item.end_step};
                                    });
  return {last[1], last[2]};
}

// The blocks that share a factor each fetch some of every box's rows for all of them. A box that is
// all outside its factor is left out, since TMA takes far longer over zeros than over data; its
// place keeps old bytes, which reach only sums that nothing uses.
void Ring::load(size_t factor, const Item& item, Value step, Value stage) const {
  const bool is_transposed = spec_.is_transposed(factor);
  const int lines = spec_.lines(factor);
  const int lines_before = factor == 0 ? 0 : spec_.tile_m + static_cast<int>(factor - 1) * lines;
  const int sharers = factor == 0 ? 1 : spec_.cluster_blocks;
  const Value own_rows = (builder_.block_index() & (sharers - 1)) *
                         ((is_transposed ? spec_.tile_k : kGroup) / sharers);
  const Value own = convert(Type::u64, own_rows);
  const Value line = factor == 0 ? item.row : item.column;
  const Value k = convert(Type::u64, step * spec_.tile_k);
  const Value start = stages_ + stage * stage_bytes(spec_) + (own_rows + lines_before) * kLineBytes;
  for (int first = 0; first < lines; first += kGroup) {
    const ptxgen::Box box = is_transposed ? maps_[factor].box(line + first, k + own, item)
                                          : maps_[factor].box(k, line + first + own, item);
    builder_.if_((factor == 0 ? item.rows : item.columns) > first,
                 [&] { load_tile(start + first * kLineBytes, filled(stage), box, sharers); });
  }
}

void Ring::fill(const Item& item, Value step, Turn turn) const {
  const auto in_boxes = [](Value lines) {
    return ((lines + (kGroup - 1)) >> log2_of(kGroup)) * kGroup;
  };
  const Value lines =
      min(in_boxes(item.rows), spec_.tile_m) + in_boxes(item.columns) * spec_.products;
  builder_.wait_for_mbarrier(emptied(turn.stage), turn.parity ^ 1);
  builder_.expect_bytes(filled(turn.stage), lines * kLineBytes);
  for (size_t factor = 0; factor <= spec_.products; ++factor) load(factor, item, step, turn.stage);
}

void Ring::drain(Turn next) const {
  for (int stage = 0; stage < spec_.stages; ++stage) {
    builder_.wait_for_mbarrier(emptied(builder_.integer(Type::u32, stage)),
                               select(next.stage > stage, next.parity, next.parity ^ 1));
  }
}

Value Ring::take(Turn turn) const {
  builder_.wait_for_mbarrier(filled(turn.stage), turn.parity);
  return stages_ + turn.stage * stage_bytes(spec_);
}

void Ring::release_before(Turn turn, Value condition) const {
  const Value lane = builder_.lane_index();
  builder_.if_(condition & (lane < spec_.cluster_blocks), [&] {
    builder_.arrive(emptied(select(turn.stage == 0, spec_.stages - 1, turn.stage - 1)), lane);
  });
}

}  // namespace ocblas::templates::gemm
