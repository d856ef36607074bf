#pragma once

#include "ptxgen/ir/builder.hpp"
#include "templates/common/indexing.hpp"

namespace ocblas::templates::topk {

/// A key is one or two u64, of which the first counts most. Zeros are below every element's key.
using Key = Values;

ptxgen::Value is_above(const Key& a, const Key& b);
Key choose_key(ptxgen::Value condition, const Key& if_true, const Key& if_false);

/// A block finds the largest of some keys in shared memory, where it has two slots for each thread.
/// It sorts them in runs by a bitonic network, and then each pair of runs keeps its better half.
class Tournament {
 public:
  /// A run has 2^run_bits keys, which is from 2 to the number of threads.
  Tournament(int block_threads, int key_words, ptxgen::Value run_bits);

  /// Takes two keys from each thread, and leaves the largest of all in the first run, largest
  /// first.
  void play(const std::array<Key, 2>& keys) const;

  Key load(ptxgen::Value slot) const;

 private:
  void store(ptxgen::Value slot, const Key& key) const;
  /// The threads that take part put the larger of their two keys first. All wait for that.
  void exchange(ptxgen::Value takes_part, ptxgen::Value first, ptxgen::Value second) const;
  void sort_runs() const;
  void merge_runs() const;

  ptxgen::Builder& builder_;
  int threads_;
  int key_words_;
  ptxgen::Value run_bits_;
  ptxgen::Value run_;
  ptxgen::Value slots_;
};

}  // namespace ocblas::templates::topk
