#include "templates/prologue/block_tile.hpp"
#include "templates/prologue/lookahead.hpp"
#include "templates/prologue/staged_rows.hpp"
#include "templates/prologue/step_values.hpp"

// The weights are mma's A and the rows its B, so that eight rows fill an instruction.
namespace ocblas::templates::prologue {
namespace {

using ptxgen::Type;
using ptxgen::Value;

std::vector<NodeId> weights_of(const Graph& graph, std::span<const NodeId> products) {
  std::vector<NodeId> roots;
  for (const NodeId product : products) roots.push_back(graph.nodes()[product].operands[1]);
  return roots;
}

class MultiplyKernel {
 public:
  MultiplyKernel(ptxgen::Builder& builder, const Graph& graph, const Spec& spec)
      : builder_(builder),
        spec_(spec),
        mma_(*best_mma(spec.dtype == DType::f16 ? ptxgen::MmaType::f16 : ptxgen::MmaType::bf16,
                       builder.target())),
        parameters_(builder, graph, spec),
        tile_(builder, graph, spec, parameters_),
        roots_(weights_of(graph, tile_.products)),
        buffer_(builder.shared_memory(static_cast<uint32_t>(spec.shared_bytes(roots_.size())))),
        weights_(graph, spec, parameters_, roots_, tile_.first_column_of(tile_.warp)),
        rows_(spec, parameters_, tile_.rows(), tile_.first_row, tile_.row_count, buffer_) {}

  void emit() const {
    const Value own = tile_.warp >> parameters_.column_warp_bits;
    const Value stride = builder_.integer(Type::u32, kWarps) >> parameters_.column_warp_bits;
    const size_t count = 2 * roots_.size() * spec_.row_groups << spec_.column_register_bits();
    const Values sums = builder_.variables(Values(count, builder_.real(Type::f32, 0)));
    wait_for_inputs(builder_);
    // Were the rows stored in the pass that loads them, ptxas would wait for them at once.
    const Values chunk = builder_.variables(rows_.fetch(tile_.first_step));
    const Lookahead lookahead(
        weights_, tile_.first_column_of(tile_.warp),
        buffer_ + spec_.rows_bytes() + tile_.warp * (spec_.records * spec_.records_bytes()),
        min(tile_.first_step + own, tile_.end_step - 1));
    builder_.loop(std::array{tile_.first_step}, [&](const Values& round) {
      const Value step = round[0] + own;
      const Values taken = lookahead.take();
      builder_.if_(step + stride < tile_.end_step, [&] { lookahead.load(step + stride); });
      const Value done = round[0] - tile_.first_step;
      const Value in_chunk = done & (parameters_.chunk_steps - 1);
      const Value side = min(done & parameters_.chunk_steps, 1);
      builder_.if_(in_chunk == 0, [&] {
        rows_.store(side, chunk);
        builder_.barrier();
        const Value next = round[0] + parameters_.chunk_steps;
        builder_.if_(next < tile_.end_step, [&] { builder_.assign(chunk, rows_.fetch(next)); });
      });
      builder_.if_(step < tile_.end_step, [&] {
        const Values words = lookahead.words(taken, step);
        StepValues values(weights_, weights_.addresses_at(step), words);
        builder_.assign(sums, multiply(values, side, in_chunk + own, sums));
        values.report();
      });
      return ptxgen::Builder::Iteration{{round[0] + stride}, round[0] + stride < tile_.end_step};
    });
    tile_.finish(weights_, sums, buffer_);
  }

 private:
  /// Returns the registers of a unit of two columns, which take turns.
  Bf16Parts fragments(StepValues& values, NodeId root, unsigned first) const {
    Bf16Parts parts;
    for (unsigned i = 0; i < 1U << kUnitBits; ++i) {
      const unsigned element = first + spec_.pair_start(i / 2) + (i % 2 << spec_.k_register_bits());
      if (spec_.parts() == 1) {
        parts[0].push_back(values.pair(root, element));
      } else {
        const Value low = values.value(root, element);
        split_pair({low, values.value(root, element | 1U << spec_.pair_bit)}, parts);
      }
    }
    if (!spec_.has_lanes_across) return parts;
    const Value lane = builder_.lane_index();
    const Value owner = weights_.lane_at(lane & 3, lane >> 2);
    for (Value& pair : parts[0]) pair = builder_.shuffle(pair, owner);
    return parts;
  }

  Values add_unit(const Values& a, const Values& b, Values sums) const {
    const auto each = static_cast<size_t>(mma_.b_registers());
    for (size_t i = 0; i < b.size() / each; ++i)
      sums = builder_.multiply(mma_, slice_of(a, i, 2 * each), slice_of(b, i, each), sums);
    return sums;
  }

  Values add_parts(const Bf16Parts& a, size_t a_parts, const Bf16Parts& b, Values sums) const {
    if (spec_.parts() == 1) return add_unit(a[0], b[0], sums);
    Values own(sums.size(), builder_.real(Type::f32, 0));
    for (const auto& [of_a, of_b] : kPartProducts) {
      if (of_a < a_parts) own = add_unit(a[of_a], b[of_b], own);
    }
    for (size_t i = 0; i < sums.size(); ++i)
      sums[i] = fma(own[i], 1 / (kPartScale * kPartScale), sums[i]);
    return sums;
  }

  Values multiply(StepValues& values, Value side, Value step_in_chunk, Values sums) const {
    for (int unit = 0; unit < 1 << (spec_.k_register_bits() - kUnitBits); ++unit) {
      std::vector<Bf16Parts> groups;
      groups.reserve(spec_.row_groups);
      for (size_t group = 0; group < spec_.row_groups; ++group)
        groups.push_back(rows_.load(side, step_in_chunk, unit, group));
      Values next;
      for (const NodeId root : roots_) {
        const auto parts =
            static_cast<size_t>(divide_up(weights_.analysis.digits(root), digits_of(DType::bf16)));
        for (int column = 0; column < 1 << spec_.column_register_bits(); column += 2) {
          const Bf16Parts a = fragments(
              values, root,
              static_cast<unsigned>(unit << kUnitBits | column << spec_.k_register_bits()));
          for (const Bf16Parts& b : groups)
            append(next, add_parts(a, parts, b, slice_of(sums, next.size() / 4, 4)));
        }
      }
      sums = next;
    }
    return sums;
  }

  ptxgen::Builder& builder_;
  const Spec& spec_;
  const ptxgen::Mma& mma_;
  Declared parameters_;
  BlockTile tile_;
  std::vector<NodeId> roots_;
  /// This holds the rows and any records, and in the end the warps' sums.
  Value buffer_;
  Weights weights_;
  StagedRows rows_;
};

}  // namespace

void emit_multiply(ptxgen::Builder& builder, const Graph& graph, const Spec& spec) {
  builder.set_resident_blocks(spec.resident_blocks);
  MultiplyKernel(builder, graph, spec).emit();
}

}  // namespace ocblas::templates::prologue
