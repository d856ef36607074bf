#include "templates/gemm/work.hpp"

#include <algorithm>

#include "templates/elements.hpp"

namespace ocblas::templates::gemm {
namespace {

using ptxgen::Type;
using ptxgen::Value;

/// A warp's records are interleaved by lane, 16 bytes at a time.
constexpr int kWarpBytes = ptxgen::kWarpSize * kVectorBytes;

Value inside(Value first, Value size, int most) {
  return convert(Type::u32, min(size - min(first, size), most));
}

}  // namespace

std::optional<Work::Split> Work::declare_split(ptxgen::Builder& builder, const Spec& spec) {
  if (!spec.is_split) return std::nullopt;
  const Value tickets = builder.parameter("tickets", Type::u64);
  const Value records = builder.parameter("records", Type::u64);
  return Split{tickets, records, Axes(builder, 2, 32, "parts_")};
}

Work::Work(ptxgen::Builder& builder, const Spec& spec)
    : builder_(builder),
      spec_(spec),
      split_(declare_split(builder, spec)),
      m_(builder.parameter("m", Type::u64)),
      n_(builder.parameter("n", Type::u64)),
      k_(builder.parameter("k", Type::u64)),
      steps_(builder.parameter("steps", Type::u32)),
      part_steps_(builder.parameter("part_steps", Type::u32)),
      whole_bands_(builder.parameter("whole_bands", Type::u32)),
      in_batch_(builder, 2, 32, "matrix_"),
      in_band_(builder, 2, 32, "band_"),
      in_whole_column_(builder, 2, 32, "height_"),
      in_last_column_(builder, 2, 32, "last_height_"),
      batch_(builder, spec.batch_rank, 32, "batch_") {}

Item Work::item(Value number) const {
  const Values part =
      split_ ? split_->parts.indices_of(number) : Values{builder_.integer(Type::u32, 0), number};
  const Values matrix = in_batch_.indices_of(part[1]);
  const Values band = in_band_.indices_of(matrix[0]);
  const Values whole = in_whole_column_.indices_of(band[0]);
  const Values last = in_last_column_.indices_of(band[0]);
  const Value is_whole = band[1] < whole_bands_;
  const Value rank = builder_.block_index() & (spec_.cluster_blocks - 1);
  const Value tile_row =
      (band[1] * in_whole_column_.size(0) + select(is_whole, whole[0], last[0])) *
          spec_.cluster_blocks +
      rank;
  const Value row = convert(Type::u64, tile_row) * spec_.tile_m;
  const Value column = convert(Type::u64, select(is_whole, whole[1], last[1])) * spec_.columns();
  const Value first_step = part[0] * part_steps_;
  return {row,
          column,
          inside(row, m_, spec_.tile_m),
          inside(column, n_, spec_.columns()),
          batch_.indices_of(matrix[1]),
          first_step,
          min(first_step + part_steps_, steps_),
          part[1] * spec_.cluster_blocks + rank,
          part[0]};
}

// Several parts are loaded at once, since each trip to the cache is a large part of a short call.
Values Work::add_parts(Value first_record, int record_bytes, size_t count, Type type) const {
  const int bytes = bytes_of(type);
  const int at_once = std::clamp(512 * ptxgen::kWarpSize / record_bytes, 1, 4);
  const auto taken_bytes = static_cast<int>(count) * bytes * ptxgen::kWarpSize;
  const Value parts = split_->parts.size(0);
  Values initial(count, builder_.integer(type, 0));
  initial.push_back(builder_.integer(Type::u32, 0));
  Values total = builder_.loop(initial, [&](Values state) {
    std::vector<Values> found(static_cast<size_t>(at_once));
    for (int i = 0; i < at_once; ++i) {
      const Value record =
          first_record + convert(Type::u64, min(state.back() + i, parts - 1) * record_bytes);
      for (int offset = 0; offset < taken_bytes; offset += kWarpBytes)
        append(found[static_cast<size_t>(i)],
               builder_.load(type, kVectorBytes / bytes, record, offset));
    }
    for (size_t i = 0; i < found.size(); ++i) {
      for (size_t k = 0; k < count; ++k) {
        const Value sum = state[k] + found[i][k];
        state[k] = i == 0 ? sum : select(state.back() + i < parts, sum, state[k]);
      }
    }
    state.back() = state.back() + at_once;
    return ptxgen::Builder::Pass{state, state.back() < parts};
  });
  total.pop_back();
  return total;
}

// Totals that fill half a thread's registers leave too few for a whole record beside them.
Values Work::add_records(Value first_record, size_t count, Type type) const {
  const auto record_bytes = static_cast<int>(count) * bytes_of(type) * ptxgen::kWarpSize;
  if (spec_.core == Core::warpgroup || record_bytes < 512 * ptxgen::kWarpSize)
    return add_parts(first_record, record_bytes, count, type);
  Values totals = add_parts(first_record, record_bytes, count / 2, type);
  append(totals, add_parts(first_record + record_bytes / 2, record_bytes, count / 2, type));
  return totals;
}

void Work::with_whole_sums(const Item& item, Value warp, const Values& sums,
                           const std::function<void(const Values&)>& finish) const {
  if (!split_) return finish(sums);
  const Type type = sums[0].type();
  const auto length = static_cast<size_t>(kVectorBytes / bytes_of(type));
  const size_t record_bytes = sums.size() / length * kWarpBytes;
  const Value parts = split_->parts.size(0);
  const Value lane = builder_.lane_index();
  const Value slot = item.tile * spec_.finishing_warps() + warp;
  const Value first_record =
      split_->records + convert(Type::u64, slot * parts * record_bytes + lane * kVectorBytes);
  const Value own = first_record + convert(Type::u64, item.part * record_bytes);
  for (size_t i = 0; i < sums.size() / length; ++i)
    builder_.store(own, run_in(sums, i, length), static_cast<int32_t>(i * kWarpBytes));

  builder_.warp_barrier();
  const Value ticket = builder_.replace_if(lane == 0, {&lane, 1}, [&] {
    return Values{builder_.take_ticket(split_->tickets + convert(Type::u64, slot * 4), parts - 1)};
  })[0];
  builder_.warp_barrier();
  const Value last_ticket = parts - 1;
  builder_.if_(builder_.shuffle(ticket, builder_.integer(Type::u32, 0)) == last_ticket,
               [&] { finish(add_records(first_record, sums.size(), type)); });
}

}  // namespace ocblas::templates::gemm
