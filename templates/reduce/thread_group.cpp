#include "templates/reduce/thread_group.hpp"

#include "templates/common/indexing.hpp"
#include "templates/common/tickets.hpp"

namespace ocblas::templates::reduce {
namespace {

using ptxgen::Type;
using ptxgen::Value;

constexpr int kSplitsAtOnce = 4;

Values values_of(const Partials& partials) {
  Values values;
  for (const Partial& partial : partials) append(values, partial.state);
  return values;
}

/// Returns `model` with its states replaced by the first of `values`.
Partials with_values(Partials model, const Values& values) {
  auto next = values.begin();
  for (Partial& partial : model) {
    for (Value& value : partial.state) value = *next++;
  }
  return model;
}

Partials merged(Partials a, const Partials& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i].state = a[i].reducer->merge(a[i].state, b[i].state);
  return a;
}

/// This packs partial results into words, for shared or global memory.
class PackedPartials {
 public:
  explicit PackedPartials(const Partials& partials) : model_(partials) {
    for (const Value value : values_of(partials)) {
      if (bits_of(value.type()) == 32) words_.push_back(bitcast(Type::u32, value));
      if (bits_of(value.type()) == 64) {
        for (const Value word : split(bitcast(Type::u64, value))) words_.push_back(word);
      }
    }
    words_.resize(static_cast<size_t>(partial_bytes(bytes()) / 4), words_.back());
  }

  int bytes() const { return 4 * static_cast<int>(words_.size()); }

  void store(Value address) const {
    for (size_t i = 0; i < words_.size(); i += width())
      address.builder().store(address, {&words_[i], width()}, static_cast<int32_t>(4 * i));
  }

  void send(Value peer, Value address, Value mbarrier) const {
    for (size_t i = 0; i < words_.size(); i += width())
      address.builder().send_to_peer(peer, address + 4 * i, {&words_[i], width()}, mbarrier);
  }

  /// Loads another thread's partial results.
  Partials load(Value address) const {
    Values words;
    while (words.size() < words_.size()) {
      append(words, address.builder().load(Type::u32, static_cast<int>(width()), address,
                                           static_cast<int32_t>(4 * words.size())));
    }
    Values values = values_of(model_);
    auto next = words.begin();
    for (Value& value : values) {
      const Value low = *next++;
      value = bitcast(value.type(), bits_of(value.type()) == 32 ? low : join(low, *next++));
    }
    return with_values(model_, values);
  }

 private:
  size_t width() const { return std::min<size_t>(words_.size(), 4); }

  Partials model_;
  Values words_;
};

Partials of_nothing(Partials partials, ptxgen::Builder& builder, const Spec& spec) {
  for (Partial& partial : partials)
    partial.state = partial.reducer->of_nothing(builder, index_type(spec.index_bits));
  return partials;
}

Partials chosen(Value condition, const Partials& if_true, const Partials& if_false) {
  Values values = values_of(if_true);
  const Values others = values_of(if_false);
  for (size_t i = 0; i < values.size(); ++i) values[i] = select(condition, values[i], others[i]);
  return with_values(if_true, values);
}

}  // namespace

Partials only_if(Predicate predicate, const Partials& otherwise,
                 const std::function<Partials()>& partials) {
  if (!predicate) return partials();
  return with_values(otherwise,
                     predicate->builder().replace_if(*predicate, values_of(otherwise),
                                                     [&] { return values_of(partials()); }));
}

Partials accumulate_in_loop(const Partials& initial, Value first, int step, Value end,
                            const std::function<Partials(Value)>& partials_at) {
  ptxgen::Builder& builder = first.builder();
  Values start = values_of(initial);
  const size_t first_carry = start.size();
  for (const Partial& partial : initial)
    start.push_back(builder.integer(partial.state[0].type(), 0));
  start.push_back(first);
  const Values last = builder.loop(start, [&](const Values& state) {
    Partials total = with_values(initial, state);
    Values rest(state.begin() + static_cast<ptrdiff_t>(first_carry), state.end());
    const Partials more = partials_at(state.back());
    for (size_t i = 0; i < total.size(); ++i)
      total[i].state = total[i].reducer->accumulate(total[i].state, more[i].state, rest[i]);
    rest.back() = rest.back() + step;
    Values next = values_of(total);
    append(next, rest);
    return ptxgen::Builder::Iteration{next, next.back() < end};
  });
  return with_values(initial, last);
}

// Neighbouring threads take neighbouring vectors.
ThreadGroup::ThreadGroup(ptxgen::Builder& builder, const Spec& spec, size_t merges)
    : builder_(builder),
      spec_(spec),
      thread_(builder.thread_index()),
      slot_(spec.is_across ? thread_ & (spec.slots() - 1) : thread_ >> log2_of(spec.group_threads)),
      member_(spec.is_across ? thread_ >> log2_of(spec.slots())
                             : thread_ & (spec.group_threads - 1)) {
  if (spec.cluster_blocks == 1) return;
  member_ = member_ + (builder.block_index() & (spec.cluster_blocks - 1)) * spec.group_threads;
  for (size_t i = 0; i < merges; ++i) inboxes_.push_back(builder.shared_memory(8));
  builder.if_(thread_ == 0, [&] {
    for (const Value inbox : inboxes_) builder.init_mbarrier(inbox, 1);
    builder.publish_mbarriers();
  });
  builder.cluster_arrive();
}

void ThreadGroup::merge_lanes(Partials& partials, int lanes) const {
  for (Partial& partial : partials)
    partial.state = partial.reducer->merge(
        partial.state, Lanes{thread_, lanes, spec_.is_across ? spec_.slots() : 1,
                             spec_.lanes() == ptxgen::kWarpSize});
}

// Each warp leaves its partial result in shared memory, in every block of a cluster. In a lone
// block each warp then merges them all, so one barrier is enough. In a cluster, or where the
// merge is long, a second barrier costs less, and only each block's first warp merges them.
Partials ThreadGroup::merge(Partials partials) {
  const int lanes = spec_.lanes();
  const int warps = spec_.whole_group() / lanes;
  merge_lanes(partials, lanes);
  if (warps == 1) return partials;

  const PackedPartials packed(partials);
  const int warp_bytes = spec_.slots() * packed.bytes();
  const Value start =
      builder_.shared_memory(static_cast<uint32_t>(warps * warp_bytes)) + slot_ * packed.bytes();
  const Value lane = member_ & (lanes - 1);
  const Value own = start + (member_ >> log2_of(lanes)) * warp_bytes;
  const auto merge_warps = [&] {
    const int readers = std::min(lanes, warps);
    const Value first = start + (lane & (readers - 1)) * warp_bytes;
    std::vector<Partials> found;
    for (int warp = 0; warp < warps; warp += readers)
      found.push_back(packed.load(first + warp * warp_bytes));
    Partials all = pairwise(found, merged);
    merge_lanes(all, readers);
    return all;
  };
  const auto is_long = [](const Partial& partial) { return partial.reducer->has_long_merge(); };
  std::optional<Value> inbox;
  if (spec_.cluster_blocks == 1) {
    builder_.if_(lane == 0, [&] { packed.store(own); });
    builder_.barrier();
    if (spec_.slots() > 1 || warps < 8 || std::ranges::none_of(partials, is_long))
      return merge_warps();
  } else {
    if (merges_ == 0) builder_.cluster_wait();
    inbox = inboxes_.at(merges_++);
    builder_.if_(lane < spec_.cluster_blocks, [&] { packed.send(lane, own, *inbox); });
  }
  const Value total = builder_.shared_memory(static_cast<uint32_t>(packed.bytes()));
  builder_.if_(thread_ < lanes, [&] {
    if (inbox) {
      builder_.if_(lane == 0, [&] { builder_.expect_bytes(*inbox, warps * warp_bytes); });
      builder_.wait_for_mbarrier(*inbox, builder_.integer(Type::u32, 0));
    }
    const PackedPartials all(merge_warps());
    builder_.if_(lane == 0, [&] { all.store(total); });
  });
  builder_.barrier();
  return packed.load(total);
}

void ThreadGroup::merge_splits(const Partials& partials, const Split& split,
                               const std::function<void(const Partials&)>& finish) {
  const PackedPartials packed(partials);
  const auto address_of = [&](Value block) {
    return split.partials + convert(Type::u64, (block * spec_.slots() + slot_) * packed.bytes());
  };
  builder_.if_(member_ == 0, [&] { packed.store(address_of(builder_.block_index())); });
  builder_.if_(is_last_split(split.tickets, split.tile, split.splits), [&] {
    const Partials nothing = of_nothing(partials, builder_, spec_);
    const auto some_splits = [&](Value first) {
      std::vector<Partials> found;
      for (int i = 0; i < kSplitsAtOnce; ++i) {
        const Value split_index = first + i * spec_.group_threads;
        const Value block = min(split_index, split.splits - 1) * split.tiles + split.tile;
        const Partials loaded = packed.load(address_of(block));
        found.push_back(chosen(split_index < split.splits, loaded, nothing));
      }
      return pairwise(found, merged);
    };
    finish(merge(accumulate_in_loop(nothing, member_, kSplitsAtOnce * spec_.group_threads,
                                    split.splits, some_splits)));
  });
}

}  // namespace ocblas::templates::reduce
