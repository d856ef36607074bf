#pragma once

#include <algorithm>
#include <numeric>

#include "expressions/trial.hpp"

namespace ocblas::test {

/// This makes the random choices that the generators of trials share.
class TrialMaker {
 protected:
  using Words = std::initializer_list<const char*>;

  explicit TrialMaker(uint64_t seed) : trial_(seed), is_tidy_(one_in(2)), is_dense_(one_in(3)) {
    const size_t format_count = pick({1U, 2U, 2U, 3U, 9U});
    while (formats_.size() < format_count) formats_.push_back(pick(kAllFormats));
  }

  size_t below(size_t limit) { return trial_.engine() % limit; }
  bool one_in(size_t chances) { return below(chances) == 0; }

  template <class List>
  std::ranges::range_value_t<List> pick(const List& list) {
    return list.begin()[static_cast<int>(below(list.size()))];
  }
  template <class T>
  T pick(std::initializer_list<T> list) {
    return pick<std::initializer_list<T>>(list);
  }

  Shape smaller_than(const Shape& shape) {
    Shape smaller(shape.begin() + static_cast<int>(one_in(2) ? 0 : below(shape.size() + 1)),
                  shape.end());
    for (int64_t& size : smaller) size = one_in(3) ? 1 : size;
    return smaller;
  }

  /// A tidy layout keeps its rows on 16 bytes.
  Layout random_layout(size_t rank, bool is_writable) {
    Layout layout{std::vector<size_t>(rank), Shape(rank, 1)};
    std::iota(layout.order.begin(), layout.order.end(), 0);
    layout.misalignment = is_tidy_ ? 0 : static_cast<int64_t>(below(16));
    if (is_dense_) return layout;
    if (rank >= 2 && one_in(3)) std::swap(layout.order[rank - 1], layout.order[rank - 2]);
    const size_t shuffled = is_tidy_ && rank >= 2 ? rank - 2 : one_in(3) ? rank : 0;
    for (size_t i = 1; i < shuffled; ++i) std::swap(layout.order[i], layout.order[below(i + 1)]);
    for (int changes = 0; changes < 2 && rank > 0 && one_in(2); ++changes) {
      const int64_t step = is_tidy_ ? pick({-1, -1, 0}) : pick({-3, -2, -1, 0, 2, 3});
      if (step != 0 || !is_writable) layout.steps[below(rank)] = step;
    }
    if (one_in(3)) layout.padding = is_tidy_ ? 16 : pick({1, 3, 4});
    return layout;
  }

  Trial trial_;
  bool is_tidy_;
  bool is_dense_;
  std::vector<Format> formats_;
};

}  // namespace ocblas::test
