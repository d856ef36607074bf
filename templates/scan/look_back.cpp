#include "templates/scan/look_back.hpp"

// Chunks come in runs of one for each thread. Each posts its own sum, but a run's last posts the
// sum of the row so far. A block adds the earlier posts of its run and the last of the run before.
// Blocks start in order, so those that it waits for are running or done.
namespace ocblas::templates::scan {
namespace {

using ptxgen::kWarpSize;
using ptxgen::Type;
using ptxgen::Value;

/// Each word goes with a 1, so that no fence is needed.
void post_sum(Value address, Value sum) {
  const bool is_wide = bits_of(sum.type()) == 64;
  const auto words =
      is_wide ? split(bitcast(Type::u64, sum)) : std::array{bitcast(Type::u32, sum), sum};
  sum.builder().post(address, join(words[0], 1));
  if (is_wide) sum.builder().post(address + 8, join(words[1], 1));
}

Value await_sum(Value address, Type type) {
  ptxgen::Builder& builder = address.builder();
  const Values none(static_cast<size_t>(bytes_of(type) / 4), builder.integer(Type::u32, 0));
  const Values words = builder.loop(none, [&](Values state) {
    Value are_there = builder.integer(Type::u32, 1);
    for (size_t i = 0; i < state.size(); ++i) {
      const auto [word, is_there] = split(builder.poll(address + 8 * i));
      state[i] = word;
      are_there = are_there & is_there;
    }
    return ptxgen::Builder::Iteration{state, are_there == 0};
  });
  return bitcast(type, words.size() == 1 ? words[0] : join(words[0], words[1]));
}

Value sum_over_block(Value x, int block_threads) {
  ptxgen::Builder& builder = x.builder();
  const Value lane = builder.lane_index();
  for (int distance = 1; distance < kWarpSize; distance *= 2)
    x = x + builder.shuffle(x, lane ^ distance);
  const int bytes = bytes_of(x.type());
  const int warps = block_threads / kWarpSize;
  const Value sums = builder.shared_memory(static_cast<uint32_t>(warps * bytes));
  builder.if_(lane == 0, [&] {
    builder.store(sums + (builder.thread_index() >> 5) * bytes, {&x, 1});
  });
  builder.barrier();
  Value total = builder.load(x.type(), 1, sums)[0];
  for (int warp = 1; warp < warps; ++warp)
    total = total + builder.load(x.type(), 1, sums, warp * bytes)[0];
  return total;
}

}  // namespace

Value nothing_of(ptxgen::Builder& builder, Type type) {
  return ptxgen::kFloats.has(type) ? builder.real(type, -0.0) : builder.integer(type, 0);
}

Value look_back(Value posts, Value chunk, Value total, int block_threads) {
  ptxgen::Builder& builder = posts.builder();
  const auto post_of = [&](Value number) {
    return posts + convert(Type::u64, number) * kPostBytes;
  };
  const Value thread = builder.thread_index();
  const int last = block_threads - 1;
  const Value place = chunk & last;
  const Value first = chunk - place;
  builder.if_((thread == 0) & (place != last), [&] { post_sum(post_of(chunk), total); });
  const Value has_post = (thread < place) | ((thread == last) & (first > 0));
  const Values own =
      builder.replace_if(has_post, std::array{nothing_of(builder, total.type())}, [&] {
        return Values{
            await_sum(post_of(select(thread == last, first - 1, first + thread)), total.type())};
      });
  builder.warp_barrier();
  const Value before = sum_over_block(own[0], block_threads);
  builder.if_((thread == 0) & (place == last), [&] { post_sum(post_of(chunk), before + total); });
  return before;
}

}  // namespace ocblas::templates::scan
