#include "templates/topk/tournament.hpp"

#include "templates/common/loops.hpp"

namespace ocblas::templates::topk {
namespace {

using ptxgen::Type;
using ptxgen::Value;

Value power_of_two(Value bits) { return bits.builder().integer(Type::u32, 1) << bits; }

/// Returns the number with `count` zeros put in below its bit `place`.
Value with_zeros(Value number, Value place, ptxgen::Input count) {
  return (number >> place << place << count) | (number & (power_of_two(place) - 1));
}

}  // namespace

Value is_above(const Key& a, const Key& b) {
  return a.size() == 1 ? a[0] > b[0] : (a[0] > b[0]) | ((a[0] == b[0]) & (a[1] > b[1]));
}

Key choose_key(Value condition, const Key& if_true, const Key& if_false) {
  Key key;
  for (size_t i = 0; i < if_true.size(); ++i)
    key.push_back(select(condition, if_true[i], if_false[i]));
  return key;
}

Tournament::Tournament(int block_threads, int key_words, Value run_bits)
    : builder_(run_bits.builder()),
      threads_(block_threads),
      key_words_(key_words),
      run_bits_(run_bits),
      run_(power_of_two(run_bits)),
      slots_(builder_.shared_memory(static_cast<uint32_t>(2 * block_threads * key_words * 8))) {}

Key Tournament::load(Value slot) const {
  return builder_.load(Type::u64, key_words_, slots_ + slot * (8 * key_words_));
}

void Tournament::store(Value slot, const Key& key) const {
  builder_.store(slots_ + slot * (8 * key_words_), key);
}

void Tournament::exchange(Value takes_part, Value first, Value second) const {
  builder_.if_(takes_part, [&] {
    const Key a = load(first);
    const Key b = load(second);
    builder_.if_(is_above(b, a), [&] {
      store(first, b);
      store(second, a);
    });
  });
  builder_.barrier();
}

// Two sorted halves are first compared from the outside in, so that every run goes the same way.
void Tournament::sort_runs() const {
  const Value zero = builder_.integer(Type::u32, 0);
  for_range(zero, run_bits_, 1, [&](Value level) {
    for_range(zero, level + 1, 1, [&](Value step) {
      const Value distance = power_of_two(level - step);
      const Value first = with_zeros(builder_.thread_index(), level - step, 1);
      exchange(builder_.from_bits(Type::pred, 1), first,
               first ^ select(step == 0, 2 * distance - 1, distance));
    });
  });
}

void Tournament::merge_runs() const {
  const Value thread = builder_.thread_index();
  const Value one = builder_.integer(Type::u32, 1);
  for_range(one, log2_of(threads_) + 2 - run_bits_, 1, [&](Value round) {
    const Value kept = builder_.integer(Type::u32, 2 * threads_) >> round;
    const Value first = with_zeros(thread, run_bits_, round);
    exchange(thread < kept, first, first ^ ((run_ << (round - 1)) + run_ - 1));
    for_range(one, run_bits_ + 1, 1, [&](Value step) {
      const Value own = with_zeros(with_zeros(thread, run_bits_ - step, 1), run_bits_, round);
      exchange(2 * thread < kept, own, own ^ (run_ >> step));
    });
  });
}

void Tournament::play(const std::array<Key, 2>& keys) const {
  builder_.barrier();
  store(builder_.thread_index(), keys[0]);
  store(builder_.thread_index() + threads_, keys[1]);
  builder_.barrier();
  sort_runs();
  merge_runs();
}

}  // namespace ocblas::templates::topk
