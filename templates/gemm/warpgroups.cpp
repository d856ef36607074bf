// Each warpgroup multiplies 64 rows of the tile, and one thread of the warp after them keeps a ring
// of stages filled. The ring runs on from one item to the next, so the next tile's factors arrive
// during the epilogue.

#include <algorithm>

#include "ptxgen/text.hpp"
#include "templates/elements.hpp"
#include "templates/gemm/epilogue.hpp"
#include "templates/gemm/ring.hpp"
#include "templates/gemm/stagger.hpp"
#include "templates/gemm/walks.hpp"

namespace ocblas::templates::gemm {
namespace {

using ptxgen::kWarpSize;
using ptxgen::Type;
using ptxgen::Value;
using Pass = ptxgen::Builder::Pass;

std::vector<Mapped> declare_maps(ptxgen::Builder& builder, const Spec& spec) {
  const int count = 1 + spec.products + std::popcount(unsigned{spec.mapped_outputs});
  std::vector<Mapped> maps;
  maps.reserve(static_cast<size_t>(count));
  for (int i = 0; i < count; ++i) maps.push_back({builder.tensor_map(format_text("map{}", i))});
  return maps;
}

class WarpgroupWalk {
 public:
  WarpgroupWalk(ptxgen::Builder& builder, const Graph& graph, const Spec& spec)
      : builder_(builder),
        graph_(graph),
        spec_(spec),
        maps_(declare_maps(builder, spec)),
        work_(builder, spec),
        items_(builder.parameter("items", Type::u32)),
        clusters_(declare_steps(builder.parameter("clusters", Type::u32))),
        arrays_(builder, graph, spec),
        thread_(builder.thread_index()),
        staging_(builder.shared_memory(static_cast<uint32_t>(staging_bytes(spec)), 1024)),
        ring_(builder, spec, maps_),
        stagger_(builder, spec) {}

  void emit() const {
    // The shuffle tells ptxas that a warp agrees, which keeps descriptors in uniform registers.
    // It would drop a shuffle of the warp's number, and forget.
    const Value warp =
        builder_.shuffle(thread_, builder_.integer(Type::u32, 0)) >> log2_of(kWarpSize);
    const auto in_filling_thread = [&](const std::function<void()>& body) {
      builder_.if_(warp == spec_.warps(), [&] { builder_.if_(elect(builder_), body); });
    };
    in_filling_thread([&] {
      ring_.set_up();
      stagger_.set_up();
      builder_.publish_mbarriers();
    });
    meet();
    wait_for_inputs(builder_);
    const bool is_crowded = spec_.warps() > 4;
    builder_.if_else(
        warp >= spec_.warps(),
        [&] {
          if (is_crowded) yield_registers(builder_, 32);
          in_filling_thread([&] { produce(); });
        },
        [&] {
          if (is_crowded) take_registers(builder_, registers());
          for_each_item([&](const Item& item, Turn turn, Value parity) {
            return consume(item, turn, warp, parity);
          });
          wait_for_tiles(builder_, 0);
        });
  }

 private:
  /// Passes the parameter before them through, to keep its place among the members.
  Value declare_steps(Value previous) {
    for (size_t i = 0; i < maps_.size(); ++i) {
      for (int axis = 0; axis < spec_.batch_rank; ++axis)
        maps_[i].batch_steps.push_back(
            builder_.parameter(format_text("map{}_step{}", i, axis), Type::u32));
    }
    return previous;
  }

  /// For each thread that multiplies.
  int registers() const { return spec_.warps() > 8 ? 160 : 232; }
  Value first_item() const { return builder_.block_index() >> log2_of(spec_.cluster_blocks); }

  void meet() const {
    if (spec_.cluster_blocks == 1) return builder_.barrier();
    builder_.warp_barrier();
    builder_.cluster_arrive();
    builder_.cluster_wait();
  }

  /// `body` also takes the parity of the items done so far. Gives the turn after the last.
  Turn for_each_item(const std::function<Turn(const Item&, Turn, Value)>& body) const {
    const Value zero = builder_.integer(Type::u32, 0);
    const Values last =
        builder_.loop(std::array{first_item(), zero, zero, zero}, [&](const Values& state) {
          const Turn turn = body(work_.item(state[0]), {state[1], state[2]}, state[3]);
          return Pass{{state[0] + clusters_, turn.stage, turn.parity, state[3] ^ 1},
                      state[0] + clusters_ < items_};
        });
    return {last[1], last[2]};
  }

  /// One step over no lines, if the factors' gate is shut.
  Item to_multiply(Item item) const {
    const Gate& gate = arrays_.factors[0].gate;
    if (!gate) return item;
    item.rows = select(*gate, item.rows, 0);
    item.columns = select(*gate, item.columns, 0);
    item.end_step = select(*gate, item.end_step, item.first_step + 1);
    return item;
  }

  void produce() const {
    const Turn next = for_each_item([&](const Item& whole, Turn first, Value /*parity*/) {
      const Item item = to_multiply(whole);
      return ring_.for_each_step(item, first,
                                 [&](Value step, Turn turn) { ring_.fill(item, step, turn); });
    });
    // A block's mbarriers must outlast what its peer sends to them. A relaxed cluster barrier would
    // not see to that, and one that releases would wait for all the stores too.
    if (spec_.cluster_blocks > 1) ring_.drain(next);
  }

  /// Of each quarter of a step, swizzled by 128 bytes. Eight rows are 1,024 bytes on, and a turned
  /// factor's next box 8,192.
  static Values descriptors(Value start, bool is_transposed) {
    const uint32_t leading = is_transposed ? kGroup * kLineBytes >> 4 : 1;
    Values all{join(((start & 0x3FFFF) >> 4) + (leading << 16),
                    start.builder().integer(Type::u32, 1 << 30 | 1024 >> 4))};
    for (int quarter = 1; quarter < 4; ++quarter)
      all.push_back(all[0] + (quarter * (is_transposed ? 16 * kLineBytes : 32) >> 4));
    return all;
  }

  std::vector<Patch> patches() const {
    std::vector<Patch> all;
    for (int column = 0; column < spec_.columns(); column += 8) {
      for (const int row : {0, 8})
        all.push_back(
            {row,
             column,
             {2 * all.size(), 2 * all.size() + static_cast<size_t>(spec_.columns() / 2)}});
    }
    return all;
  }

  Turn consume(const Item& item, Turn first, Value warp, Value parity) const {
    const Value lane = thread_ & (kWarpSize - 1);
    Epilogue epilogue(graph_, spec_, arrays_, item, warp * 16 + (lane >> 2), (lane & 3) * 2);
    if (!spec_.is_split)
      epilogue.load_early(patches(), std::min(registers() - spec_.tile_n / 2 - 40, 64));
    const Values sums = builder_.variables(Values(spec_.tile_n / 2, builder_.real(Type::f32, 0)));
    const ptxgen::Wgmma product{factor_of(spec_.dtype), spec_.is_a_transposed,
                                spec_.is_b_transposed};

    const Item multiplied = to_multiply(item);
    const Turn end = ring_.for_each_step(multiplied, first, [&](Value step, Turn turn) {
      stagger_.before_step(multiplied, warp, step, parity);
      const Value stage = ring_.take(turn);
      // Under a tile of fewer rows this reads on into B, for sums that nothing uses.
      const Values a =
          descriptors(stage + (warp >> 2) * (kGroup * kLineBytes), product.is_a_transposed);
      const Values b = descriptors(stage + spec_.tile_m * kLineBytes, product.is_b_transposed);
      wgmma_fence(builder_);
      for (size_t i = 0; i < a.size(); ++i) wgmma(product, sums, a[i], b[i]);
      commit_wgmmas(builder_);
      wait_for_wgmmas(builder_, 1);
      ring_.release_before(turn, step != item.first_step);
    });
    stagger_.after_steps(warp);
    wait_for_wgmmas(builder_, 0);
    ring_.release_before(end, builder_.from_bits(Type::pred, 1));

    builder_.if_(warp * 16 < item.rows, [&] {
      work_.with_whole_sums(item, warp, sums,
                            [&](const Values& whole) { finish(epilogue, item, warp, whole); });
    });
    return end;
  }

  void finish(const Epilogue& epilogue, const Item& item, Value warp, const Values& sums) const {
    const BoxWriter writer(graph_, spec_, std::span(maps_).subspan(1 + size_t{spec_.products}),
                           staging_, Window(spec_, arrays_, item), item, warp);
    epilogue.finish(
        patches(), kGroup / 4, sums,
        [&](Value group, const std::vector<Values>& results) { writer.store(group, results); });
  }

  ptxgen::Builder& builder_;
  const Graph& graph_;
  const Spec& spec_;
  // The parameters are declared in the order of these members.
  std::vector<Mapped> maps_;
  Work work_;
  Value items_;
  Value clusters_;
  Arrays arrays_;
  Value thread_;
  Value staging_;
  Ring ring_;
  Stagger stagger_;
};

}  // namespace

void walk_warpgroups(ptxgen::Builder& builder, const Graph& graph, const Spec& spec) {
  WarpgroupWalk(builder, graph, spec).emit();
}

}  // namespace ocblas::templates::gemm
