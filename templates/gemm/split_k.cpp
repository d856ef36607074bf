#include "templates/gemm/split_k.hpp"
#include "templates/common/conversions.hpp"

#include <algorithm>

namespace ocblas::templates::gemm {
namespace {

using ptxgen::kWarpSize;
using ptxgen::Type;
using ptxgen::Value;

/// A warp's partial sums are interleaved by lane, 16 bytes at a time.
constexpr int kWarpBytes = kWarpSize * kVectorBytes;
/// A thread has registers for so many bytes of partial sums, beside its totals.
constexpr int kThreadBytes = 512;

/// These are some partial sums of one warp's part of a tile.
struct Partials {
  ptxgen::Value first;
  /// So many bytes lie between one and the next.
  ptxgen::Value stride;
  ptxgen::Value count;
};

/// Adds up the first `count` values of each. Several are loaded at once, since each trip to the
/// cache is much of a short call.
Values add_splits(const Partials& partials, int at_once, size_t count, Type type) {
  const Value first = partials.first;
  const Value splits = partials.count;
  ptxgen::Builder& builder = first.builder();
  const int bytes = bytes_of(type);
  const auto taken_bytes = static_cast<int>(count) * bytes * kWarpSize;
  Values initial(count, builder.integer(type, 0));
  initial.push_back(builder.integer(Type::u32, 0));
  Values total = builder.loop(initial, [&](Values state) {
    std::vector<Values> found(static_cast<size_t>(at_once));
    for (int i = 0; i < at_once; ++i) {
      const Value partial =
          first + convert(Type::u64, min(state.back() + i, splits - 1) * partials.stride);
      for (int offset = 0; offset < taken_bytes; offset += kWarpBytes)
        append(found[static_cast<size_t>(i)],
               builder.load(type, kVectorBytes / bytes, partial, offset));
    }
    for (size_t i = 0; i < found.size(); ++i) {
      for (size_t k = 0; k < count; ++k) {
        const Value sum = state[k] + found[i][k];
        state[k] = i == 0 ? sum : select(state.back() + i < splits, sum, state[k]);
      }
    }
    state.back() = state.back() + at_once;
    return ptxgen::Builder::Iteration{state, state.back() < splits};
  });
  total.pop_back();
  return total;
}

// Totals that fill half a thread's registers leave too few for all of a split beside them.
Values add_partials(const Spec& spec, Partials partials, size_t count, Type type) {
  const auto bytes = static_cast<int>(count) * bytes_of(type);
  const int at_once = std::clamp(kThreadBytes / bytes, 1, 4);
  if (spec.core == Core::wgmma || bytes < kThreadBytes)
    return add_splits(partials, at_once, count, type);
  Values totals = add_splits(partials, at_once, count / 2, type);
  partials.first = partials.first + bytes * kWarpSize / 2;
  append(totals, add_splits(partials, at_once, count / 2, type));
  return totals;
}

/// Returns true in the last of `count` warps to take this ticket.
Value is_last_to_take(Value address, Value count) {
  ptxgen::Builder& builder = address.builder();
  const Value last = count - 1;
  const Value lane = builder.lane_index();
  builder.warp_barrier();
  const Value ticket = builder.replace_if(
      lane == 0, {&lane, 1}, [&] { return Values{builder.take_ticket(address, last)}; })[0];
  builder.warp_barrier();
  return builder.shuffle(ticket, builder.integer(Type::u32, 0)) == last;
}

}  // namespace

// One warp would take long over a hundred splits, so they are merged in two rounds. The result of
// each merge in the first takes the place of its first split.
void reduce_splits(const Spec& spec, const Declared& parameters, const WorkTile& work, Value warp,
                   const Values& accumulators, const std::function<void(const Values&)>& finish) {
  if (!spec.is_split) return finish(accumulators);
  ptxgen::Builder& builder = warp.builder();
  const Type type = accumulators[0].type();
  const Values reals = parts_of(accumulators);
  const auto length = static_cast<size_t>(kVectorBytes / bytes_of(type));
  const size_t stride = reals.size() / length * kWarpBytes;
  const Value splits = parameters.splits.size;
  const Value merged = parameters.merged_splits.size;
  const Value slot = work.split_tile * spec.finishing_warps() + warp;
  const auto address_of = [&](Value split) {
    return parameters.partials + convert(Type::u64, (slot * splits + split) * stride +
                                                        builder.lane_index() * kVectorBytes);
  };
  const Value merge = parameters.merged_splits.divide(work.split).quotient;
  const Value first_split = merge * merged;

  const Values sums = builder.variables(reals);
  const Values has_all = builder.variables(std::array{~work.is_split});
  const auto round = [&](const Values& state) {
    const Value is_first = state[0] == 0;
    const Value own = address_of(select(is_first, work.split, first_split));
    for (size_t i = 0; i < sums.size() / length; ++i)
      builder.store(own, slice_of(sums, i, length), static_cast<int32_t>(i * kWarpBytes));
    const Partials partials{address_of(select(is_first, first_split, 0)),
                            select(is_first, 1, merged) * stride,
                            select(is_first, min(merged, splits - first_split), parameters.merges)};
    const Value ticket =
        slot * (parameters.merges + 1) + select(is_first, merge, parameters.merges);
    const Value is_last =
        is_last_to_take(parameters.tickets + convert(Type::u64, ticket * 4), partials.count);
    builder.if_(is_last,
                [&] { builder.assign(sums, add_partials(spec, partials, sums.size(), type)); });
    builder.assign(has_all, {is_last});
    return ptxgen::Builder::Iteration{{state[0] + 1}, is_last & is_first & (parameters.merges > 1)};
  };
  builder.if_(work.is_split,
              [&] { builder.loop(std::array{builder.integer(Type::u32, 0)}, round); });
  builder.if_(has_all[0], [&] { finish(from_parts(spec.dtype, sums)); });
}

}  // namespace ocblas::templates::gemm
