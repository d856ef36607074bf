// This is Hopper's kernel for f32 factors, with the accuracy that docs/accuracy.md proves. TMA
// brings them as they are. One warpgroup splits B into three bf16 parts, in a second pipeline, and
// each of the others splits its 64 rows of A in registers. So no part reaches global memory.
//
// A complex product is a real one of twice the depth and width, where each element of B stands as
// the block (re, im; -im, re). Here k and the columns count reals.

#include <map>

#include "templates/common/conversions.hpp"
#include "templates/gemm/kernels.hpp"
#include "templates/gemm/persistent_block.hpp"
#include "templates/tile/bf16_parts.hpp"
#include "templates/tile/structured_factor.hpp"

namespace ocblas::templates::gemm {
namespace {

using ptxgen::kWarpSize;
using ptxgen::Type;
using ptxgen::Value;

constexpr int kDepth = kLineBytes / 4;

/// This reads a thread's elements of an f32 tile, as whole vectors where they lie along k.
class TileReader {
 public:
  TileReader(const SharedTile& tile, Value first) : tile_(tile), first_(first) {}

  std::array<Value, 2> pair_at(int line, int k) { return {at(line, k), at(line, k + 1)}; }

 private:
  Value at(int line, int k) {
    const int reals = is_complex(tile_.shape.dtype) ? 2 : 1;
    const int length = tile_.is_transposed ? reals : 4;
    Values& vector = vectors_[{line, k / length}];
    if (vector.empty())
      vector = first_.builder().load(Type::f32, length,
                                     tile_.moved(first_, line, (k - k % length) / reals));
    return vector[static_cast<size_t>(k % length)];
  }

  SharedTile tile_;
  Value first_;
  std::map<std::pair<int, int>, Values> vectors_;
};

class Bf16x6Kernel {
 public:
  Bf16x6Kernel(ptxgen::Builder& builder, const Graph& graph, const Spec& spec)
      : builder_(builder),
        spec_(spec),
        block_(builder, graph, spec),
        parts_(builder, {2, spec.parts_bytes(), spec.warps(), 1, spec.splitting_warps()}),
        turns_(builder.shared_memory(16)),
        steps_done_(builder.variables(std::array{builder.integer(Type::u32, 0)})[0]),
        width_(spec.tile_n * spec.reals()),
        order_(order_for(spec)) {}

  void emit() const {
    const bool is_pair = spec_.warps() > 4;
    const auto set_up = [&] {
      parts_.set_up();
      for (const int offset : {0, 8}) builder_.init_mbarrier(turns_ + offset, 4);
    };
    block_.run(set_up, [&] {
      builder_.if_else(
          block_.warp() >= spec_.warps(),
          [&] {
            yield_registers(builder_, 80);
            block_.for_each_work_tile(std::bind_front(&Bf16x6Kernel::split_tile, this));
          },
          [&] {
            take_registers(builder_, is_pair ? 200 : 232);
            block_.for_each_work_tile(std::bind_front(&Bf16x6Kernel::consume, this));
            wait_for_tiles(builder_, 0);
          });
    });
  }

 private:
  /// These are the steps in k from one wgmma, pair or lane of a quad to the next.
  struct Order {
    int wgmma;
    int pair;
    int lane;
  };

  /// A step is two wgmmas deep, and a thread has two pairs of each. Any order of k gives the same
  /// product. These meet no bank conflicts, and a quad reads whole sectors of a structured A.
  static Order order_for(const Spec& spec) {
    if (spec.has_structured_a()) return {16, 8, 2};
    if (!spec.is_a_transposed) return {4, 2, 8};
    return spec.reals() == 1 ? Order{16, 8, 2} : Order{16, 2, 4};
  }

  Value in_elements(Value reals) const { return spec_.reals() == 1 ? reals : reals >> 1; }

  std::array<Value, 2> pair_of_b(std::array<Value, 2> pair, Value column) const {
    if (spec_.reals() == 1) return pair;
    const Value im = spec_.is_conjugated(1) ? -pair[1] : pair[1];
    const Value is_real = (column & 1) == 0;
    return {select(is_real, pair[0], im), select(is_real, -im, pair[0])};
  }

  /// `body` takes the step, and its states in the pipeline of factors and in that of parts.
  PipelineState for_each_step(
      const WorkTile& whole, PipelineState first,
      const std::function<void(Value, PipelineState, PipelineState)>& body) const {
    const WorkTile work = block_.to_multiply(whole);
    return block_.pipeline().for_each_step(
        work.first_step, work.end_step, first, [&](Value step, PipelineState state) {
          body(step, state, {steps_done_ & 1, (steps_done_ >> 1) & 1});
          builder_.assign({&steps_done_, 1}, {steps_done_ + 1});
        });
  }

  /// Each part of B has a tile of its own, and the two stages are the halves of its rows.
  SharedTile tile_of_part() const { return {{DType::bf16, width_, 2 * kDepth, false}, false}; }

  /// A thread takes one column, for one wgmma's depth or for both.
  PipelineState split_tile(const WorkTile& work, PipelineState first, Value /*parity*/) const {
    const int threads = spec_.splitting_warps() * kWarpSize;
    const int wgmmas = 2 * width_ / threads;
    const Value thread = builder_.thread_index() & (threads - 1);
    const Value column = thread & (width_ - 1);
    const Value first_wgmma = thread >> log2_of(width_);
    const SharedTile source = spec_.shared_tile_of(1);
    const SharedTile target = tile_of_part();
    const Value own =
        source.offset(in_elements(column), first_wgmma * (order_.wgmma / spec_.reals())) +
        spec_.tile_m * kLineBytes;
    return for_each_step(
        work, first, [&](Value /*step*/, PipelineState state, PipelineState parts_state) {
          TileReader reader(source, block_.pipeline().wait(state) + own);
          const Value to =
              parts_.start() + target.offset(column, parts_state.stage * kDepth + first_wgmma * 16);
          for (int i = 0; i < wgmmas; ++i) {
            Bf16Parts parts;
            for (int pair = 0; pair < 8; ++pair) {
              const int k = i * order_.wgmma + pair / 4 * order_.pair + pair % 4 * order_.lane;
              split_pair(pair_of_b(reader.pair_at(0, k), column), parts);
            }
            if (i == 0) parts_.acquire(parts_state);
            for (size_t part = 0; part < kParts; ++part) {
              for (const int pair : {0, 1}) {
                builder_.store(target.moved(to, 0, 16 * i + 8 * pair),
                               slice_of(parts[part], static_cast<size_t>(pair), 4),
                               static_cast<int32_t>(part) * target.bytes);
              }
            }
          }
          parts_.publish(parts_state);
          block_.pipeline().release(state);
        });
  }

  /// Under a tile of fewer rows than a warpgroup's, the spare warps repeat the others' work.
  Value own_row() const {
    return (block_.warp() * 16 + (builder_.lane_index() >> 2)) & (spec_.tile_m - 1);
  }
  Value own_k() const { return (builder_.lane_index() & 3) * (order_.lane / spec_.reals()); }

  /// Returns the row and the k of one of a thread's eight pairs of A, from those of its first.
  std::pair<int, int> place_of_pair(int i) const {
    return {i % 2 * 8, i / 4 * order_.wgmma + i / 2 % 2 * order_.pair};
  }

  /// These two return the reals of a thread's pairs of A.
  Values read_a(Value stage) const {
    const SharedTile tile = spec_.shared_tile_of(0);
    TileReader reader(tile, stage + tile.offset(own_row(), own_k()));
    Values reals;
    for (int i = 0; i < 8; ++i) {
      const auto [row, k] = place_of_pair(i);
      for (const Value x : reader.pair_at(row, k)) reals.push_back(x);
    }
    return reals;
  }
  /// Without `fetched`, this only starts the loads.
  Values read_structured_a(const WorkTile& work, Value step, const Values& fetched = {}) const {
    const StructuredFactor factor(work.factors[0], spec_.a_structure, block_.parameters().k);
    const Values stored = from_parts(spec_.dtype, fetched);
    const Value first_row = convert(Type::u32, work.row) + own_row();
    const Value first_k = step * spec_.tile_k + own_k();
    Values elements;
    for (int i = 0; i < 16; i += spec_.reals()) {
      const auto [row, pair_k] = place_of_pair(i / 2);
      const Value line = first_row + row;
      const Value k = first_k + (pair_k + i % 2) / spec_.reals();
      elements.push_back(stored.empty() ? factor.fetch(line, k)
                                        : factor.complete(stored[elements.size()], line, k));
    }
    return parts_of(elements);
  }

  Bf16Parts split_a(const Values& reals) const {
    Bf16Parts parts;
    for (size_t i = 0; i < reals.size(); i += 2)
      split_pair({reals[i], spec_.is_conjugated(0) ? -reals[i + 1] : reals[i + 1]}, parts);
    return parts;
  }

  /// Two warpgroups take turns, so that each splits and adds while the other multiplies.
  void in_turn(Value parity, const std::function<void()>& body) const {
    if (spec_.warps() == 4) return body();
    const Value own = block_.warp() >> 2;
    builder_.wait_for_mbarrier(turns_ + own * 8, parity ^ own ^ 1);
    body();
    builder_.if_(builder_.lane_index() == 0, [&] { builder_.arrive(turns_ + (own ^ 1) * 8); });
  }

  void multiply(const Bf16Parts& a, Value stage, const Values& step_sums) const {
    const Value first = wgmma_descriptors(parts_.start() + stage * (kLineBytes / 2), false)[0];
    ptxgen::Wgmma form{ptxgen::MmaType::bf16, false, false, true, true};
    wgmma_fence(builder_);
    for (const auto& [of_a, of_b] : kPartProducts) {
      for (size_t i = 0; i < 2; ++i) {
        const size_t offset = of_b * static_cast<size_t>(tile_of_part().bytes) + 32 * i;
        wgmma(form, step_sums, slice_of(a[of_a], i, 4), first + (offset >> 4));
        form.starts_from_zero = false;
      }
    }
    commit_wgmmas(builder_);
  }

  // The tensor cores cut their sums toward zero, so each step's sum starts anew and is added here.
  PipelineState consume(const WorkTile& work, PipelineState first, Value /*parity*/) const {
    const Values zeros(static_cast<size_t>(width_ / 2), builder_.real(Type::f32, 0));
    const Values sums = builder_.variables(zeros);
    const Values step_sums = builder_.variables(zeros);
    const Values ahead =
        spec_.has_structured_a()
            ? builder_.variables(read_structured_a(work, block_.to_multiply(work).first_step))
            : Values{};
    const PipelineState end =
        for_each_step(work, first, [&](Value step, PipelineState state, PipelineState parts_state) {
          const Value stage = block_.pipeline().wait(state);
          const Bf16Parts a =
              split_a(ahead.empty() ? read_a(stage) : read_structured_a(work, step, ahead));
          parts_.wait(parts_state);
          in_turn(parts_state.stage, [&] { multiply(a, parts_state.stage, step_sums); });
          publish_shared(builder_);
          block_.pipeline().release(state);
          if (!ahead.empty()) builder_.assign(ahead, read_structured_a(work, step + 1));
          wait_for_wgmmas(builder_, 0);
          parts_.release(parts_state);
          Values next;
          for (size_t i = 0; i < sums.size(); ++i)
            next.push_back(fma(step_sums[i], 1 / (kPartScale * kPartScale), sums[i]));
          builder_.assign(sums, next);
        });
    block_.finish(block_.epilogue_of(work), work, from_parts(spec_.dtype, sums));
    return end;
  }

  ptxgen::Builder& builder_;
  const Spec& spec_;
  PersistentBlock block_;
  Pipeline parts_;
  /// These are an mbarrier for each warpgroup that multiplies.
  Value turns_;
  /// This variable counts through all of the block's work tiles.
  Value steps_done_;
  int width_;
  Order order_;
};

}  // namespace

void emit_bf16x6(ptxgen::Builder& builder, const Graph& graph, const Spec& spec) {
  Bf16x6Kernel(builder, graph, spec).emit();
}

}  // namespace ocblas::templates::gemm
