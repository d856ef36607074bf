#include "templates/gemm/split_k.hpp"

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

/// Adds up the first `count` values of each split's partial sums, which are `stride` bytes apart.
/// Several splits are loaded at once, since each trip to the cache is much of a short call.
Values add_splits(Value first, int stride, Value splits, size_t count, Type type) {
  ptxgen::Builder& builder = first.builder();
  const int bytes = bytes_of(type);
  const int at_once = std::clamp(kThreadBytes * kWarpSize / stride, 1, 4);
  const auto taken_bytes = static_cast<int>(count) * bytes * kWarpSize;
  Values initial(count, builder.integer(type, 0));
  initial.push_back(builder.integer(Type::u32, 0));
  Values total = builder.loop(initial, [&](Values state) {
    std::vector<Values> found(static_cast<size_t>(at_once));
    for (int i = 0; i < at_once; ++i) {
      const Value partial = first + convert(Type::u64, min(state.back() + i, splits - 1) * stride);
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
Values add_partials(const Spec& spec, Value first, Value splits, size_t count, Type type) {
  const auto stride = static_cast<int>(count) * bytes_of(type) * kWarpSize;
  if (spec.core == Core::wgmma || stride < kThreadBytes * kWarpSize)
    return add_splits(first, stride, splits, count, type);
  Values totals = add_splits(first, stride, splits, count / 2, type);
  append(totals, add_splits(first + stride / 2, stride, splits, count / 2, type));
  return totals;
}

}  // namespace

void reduce_splits(const Spec& spec, const Declared& parameters, const WorkTile& work, Value warp,
                   const Values& accumulators, const std::function<void(const Values&)>& finish) {
  if (!spec.is_split) return finish(accumulators);
  ptxgen::Builder& builder = warp.builder();
  const Type type = accumulators[0].type();
  const auto length = static_cast<size_t>(kVectorBytes / bytes_of(type));
  const size_t stride = accumulators.size() / length * kWarpBytes;
  const Value splits = parameters.splits.size;
  const Value lane = builder.lane_index();
  const Value slot = work.tile * spec.finishing_warps() + warp;
  const Value first =
      parameters.partials + convert(Type::u64, slot * splits * stride + lane * kVectorBytes);
  const Value own = first + convert(Type::u64, work.split * stride);
  for (size_t i = 0; i < accumulators.size() / length; ++i)
    builder.store(own, slice_of(accumulators, i, length), static_cast<int32_t>(i * kWarpBytes));

  builder.warp_barrier();
  const Value ticket = builder.replace_if(lane == 0, {&lane, 1}, [&] {
    return Values{
        builder.take_ticket(parameters.tickets + convert(Type::u64, slot * 4), splits - 1)};
  })[0];
  builder.warp_barrier();
  const Value last_ticket = splits - 1;
  builder.if_(builder.shuffle(ticket, builder.integer(Type::u32, 0)) == last_ticket,
              [&] { finish(add_partials(spec, first, splits, accumulators.size(), type)); });
}

}  // namespace ocblas::templates::gemm
