// One thread of the first warpgroup keeps a ring of stages filled through TMA. Each other warpgroup
// multiplies 64 rows of the tile. The ring runs on from one item to the next, so the next tile's
// factors arrive during the epilogue.

#include "ptxgen/tensor_map.hpp"
#include "ptxgen/text.hpp"
#include "templates/elements.hpp"
#include "templates/gemm/boxes.hpp"
#include "templates/gemm/epilogue.hpp"
#include "templates/gemm/walks.hpp"

namespace ocblas::templates::gemm {
namespace {

using ptxgen::kWarpSize;
using ptxgen::Type;
using ptxgen::Value;
using Pass = ptxgen::Builder::Pass;

constexpr int kLineBytes = ptxgen::TensorMap::kBoxBytes;
/// The rows of a warpgroup, the lines in a box of a turned factor, and the columns finished at
/// once.
constexpr int kGroup = 64;

/// A place in the ring.
struct Turn {
  Turn next(int stages) const {
    const Value wraps = stage == stages - 1;
    return {select(wraps, 0, stage + 1), select(wraps, parity ^ 1, parity)};
  }

  Value stage;
  Value parity;
};

std::vector<Mapped> declare_maps(ptxgen::Builder& builder, const Spec& spec) {
  std::vector<Mapped> maps;
  for (int i = 0; i < 1 + spec.products + std::popcount(spec.boxed_outputs); ++i)
    maps.push_back({builder.tensor_map(format_text("map{}", i))});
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
        stages_(builder.shared_memory(static_cast<uint32_t>(spec.stages * stage_bytes()), 1024)),
        staging_(builder.shared_memory(
            spec.boxed_outputs == 0 ? 0 : static_cast<uint32_t>(spec.warps() * kWarpStagingBytes),
            1024)),
        mbarriers_(builder.shared_memory(16U * spec.stages)) {}

  void emit() const {
    builder_.if_(thread_ == 0, [&] { set_up(); });
    meet();
    wait_for_inputs(builder_);
    const bool is_crowded = spec_.warps() > 4;
    // The shuffle tells the compiler that a warp agrees, which keeps descriptors in uniform
    // registers.
    const Value warp =
        builder_.shuffle(thread_ >> log2_of(kWarpSize), builder_.integer(Type::u32, 0));
    builder_.if_else(
        warp < 4,
        [&] {
          if (is_crowded) yield_registers(builder_, 40);
          builder_.if_(thread_ == 0, [&] {
            for_each_item([&](const Item& item, Turn turn) { return produce(item, turn); });
          });
        },
        [&] {
          if (is_crowded) take_registers(builder_, 232);
          for_each_item([&](const Item& item, Turn turn) { return consume(item, turn, warp - 4); });
          wait_for_tiles(builder_, 0);
        });
    // A block's mbarriers must outlast what its peer sends to them.
    if (spec_.cluster_blocks > 1) meet();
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

  int stage_bytes() const { return (spec_.tile_m + spec_.tile_n) * kLineBytes; }
  Value filled(Value stage) const { return mbarriers_ + stage * 16; }
  Value emptied(Value stage) const { return filled(stage) + 8; }

  void set_up() const {
    for (const Mapped& mapped : maps_) prefetch_tensor_map(mapped.map);
    for (int stage = 0; stage < spec_.stages; ++stage) {
      const Value number = builder_.integer(Type::u32, stage);
      builder_.init_mbarrier(filled(number), 1);
      builder_.init_mbarrier(emptied(number), spec_.warps() * spec_.cluster_blocks);
    }
    builder_.publish_mbarriers();
  }

  void meet() const {
    if (spec_.cluster_blocks == 1) return builder_.barrier();
    builder_.warp_barrier();
    builder_.cluster_arrive();
    builder_.cluster_wait();
  }

  void for_each_item(const std::function<Turn(const Item&, Turn)>& body) const {
    const Value zero = builder_.integer(Type::u32, 0);
    builder_.loop(std::array{builder_.block_index() >> log2_of(spec_.cluster_blocks), zero, zero},
                  [&](const Values& state) {
                    const Turn turn = body(work_.item(state[0]), {state[1], state[2]});
                    return Pass{{state[0] + clusters_, turn.stage, turn.parity},
                                state[0] + clusters_ < items_};
                  });
  }

  Turn for_each_step(const Item& item, Turn first,
                     const std::function<void(Value step, Turn)>& body) const {
    const Values last = builder_.loop(
        std::array{item.first_step, first.stage, first.parity}, [&](const Values& state) {
          const Turn turn{state[1], state[2]};
          body(state[0], turn);
          const Turn next = turn.next(spec_.stages);
          return Pass{{state[0] + 1, next.stage, next.parity}, state[0] + 1 < item.end_step};
        });
    return {last[1], last[2]};
  }

  /// The blocks that share a factor each fetch some of every box's rows for all of them.
  void load(size_t factor, const Item& item, Value step, Value to, Value mbarrier) const {
    const bool is_turned = factor == 0 ? spec_.is_a_turned : spec_.is_b_turned;
    const int lines = factor == 0 ? spec_.tile_m : spec_.columns();
    const int sharers = factor == 0 ? 1 : spec_.cluster_blocks;
    const Value own_rows =
        (builder_.block_index() & (sharers - 1)) * ((is_turned ? spec_.tile_k : lines) / sharers);
    const Value line = factor == 0 ? item.row : item.column;
    const Value k = convert(Type::u64, step * spec_.tile_k);
    for (int first = 0; first < lines; first += is_turned ? kGroup : lines) {
      const Value across = (is_turned ? k : line) + convert(Type::u64, own_rows);
      load_tile(to + (own_rows + first) * kLineBytes, mbarrier,
                maps_[factor].box(is_turned ? line + first : k, across, item), sharers);
    }
  }

  Turn produce(const Item& item, Turn first) const {
    return for_each_step(item, first, [&](Value step, Turn turn) {
      builder_.wait_for_mbarrier(emptied(turn.stage), turn.parity ^ 1);
      builder_.expect_bytes(filled(turn.stage), stage_bytes());
      const Value stage = stages_ + turn.stage * stage_bytes();
      load(0, item, step, stage, filled(turn.stage));
      for (int i = 0; i < spec_.products; ++i)
        load(1 + static_cast<size_t>(i), item, step,
             stage + (spec_.tile_m + i * spec_.columns()) * kLineBytes, filled(turn.stage));
    });
  }

  /// Of a quarter of a step, swizzled by 128 bytes. Eight rows are 1,024 bytes on, and a turned
  /// factor's next box 8,192.
  static Value descriptor(Value start, bool is_turned, int quarter) {
    const uint32_t leading = is_turned ? kGroup * kLineBytes >> 4 : 1;
    const Value low =
        ((start & 0x3FFFF) >> 4) +
        (leading << 16 | static_cast<uint32_t>(quarter * (is_turned ? 16 * kLineBytes : 32) >> 4));
    return join(low, start.builder().integer(Type::u32, 1 << 30 | 1024 >> 4));
  }

  void release_before(Value stage, Value condition) const {
    const Value lane = thread_ & (kWarpSize - 1);
    builder_.if_(condition & (lane < spec_.cluster_blocks), [&] {
      builder_.arrive(emptied(select(stage == 0, spec_.stages - 1, stage - 1)), lane);
    });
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

  Turn consume(const Item& item, Turn first, Value warp) const {
    const Value lane = thread_ & (kWarpSize - 1);
    Epilogue epilogue(graph_, spec_, arrays_, item, warp * 16 + (lane >> 2), (lane & 3) * 2);
    if (!spec_.is_split) epilogue.load_early(patches(), 64);
    const Values sums = builder_.variables(Values(spec_.tile_n / 2, builder_.real(Type::f32, 0)));
    const ptxgen::WarpgroupProduct product{factor_of(spec_.dtype), spec_.is_a_turned,
                                           spec_.is_b_turned};

    const Turn end = for_each_step(item, first, [&](Value step, Turn turn) {
      const Value stage = stages_ + turn.stage * stage_bytes();
      builder_.wait_for_mbarrier(filled(turn.stage), turn.parity);
      warpgroup_fence(builder_);
      for (int quarter = 0; quarter < 4; ++quarter) {
        add_product(
            product, sums,
            descriptor(stage + (warp >> 2) * (kGroup * kLineBytes), product.is_a_turned, quarter),
            descriptor(stage + spec_.tile_m * kLineBytes, product.is_b_turned, quarter));
      }
      commit_products(builder_);
      wait_for_products(builder_, 1);
      release_before(turn.stage, step != item.first_step);
    });
    wait_for_products(builder_, 0);
    release_before(end.stage, builder_.from_bits(Type::pred, 1));

    builder_.if_(warp * 16 < item.rows, [&] {
      work_.with_whole_sums(item, warp, sums,
                            [&](const Values& whole) { finish(epilogue, item, warp, whole); });
    });
    return end;
  }

  void finish(Epilogue& epilogue, const Item& item, Value warp, const Values& sums) const {
    const std::vector<Patch> all = patches();
    BoxWriter writer(staging_ + warp * kWarpStagingBytes, item, warp * 16);
    for (size_t first = 0; first < all.size(); first += kGroup / 4) {
      const std::vector<Values> results =
          epilogue.finish(std::span(all).subspan(first, kGroup / 4), sums);
      auto map = maps_.begin() + 1 + spec_.products;
      for (size_t output = 0; spec_.boxed_outputs >> output != 0; ++output) {
        if ((spec_.boxed_outputs >> output & 1) != 0)
          writer.store(*map++, graph_.dtype_of(graph_.outputs()[output]), all[first].column,
                       results[output]);
      }
    }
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
  Value stages_;
  Value staging_;
  Value mbarriers_;
};

}  // namespace

void walk_warpgroups(ptxgen::Builder& builder, const Graph& graph, const Spec& spec) {
  WarpgroupWalk(builder, graph, spec).emit();
}

}  // namespace ocblas::templates::gemm
