// Two views overlap where a sum of strides times bounded indices equals a distance, which is a
// knapsack problem. The search sorts the strides. If the large ones have a common factor that
// exceeds all the small ones can add up to, the remainder alone decides what the small ones must
// give, and the problem falls into two. A dense array's slices fall apart this way at every axis.

#include "graph/overlap.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <span>
#include <utility>

namespace ocblas::graph {
namespace {

__extension__ using Int128 = __int128;

/// This bounds a search to a few milliseconds.
constexpr int kMaxSteps = 1 << 16;

/// This stands for stride * i, for any i from 0 to `last`.
struct Step {
  int64_t stride;
  int64_t last;
};
using Steps = std::span<const Step>;

int64_t reach_of(Steps steps) {
  int64_t reach = 0;
  for (const Step& step : steps) reach += step.stride * step.last;
  return reach;
}

/// Returns the x for which a * x is 1 modulo m. `a` and `m` have no common factor.
int64_t inverse(int64_t a, int64_t m) {
  int64_t x = 1;
  int64_t next_x = 0;
  for (int64_t b = m; b != 0;) {
    x = std::exchange(next_x, x - a / b * next_x);
    a = std::exchange(b, a % b);
  }
  return x < 0 ? x + m : x;
}

/// Returns the least number from `lowest` on that leaves `remainder`, which is not negative.
int64_t first_from(int64_t lowest, int64_t remainder, int64_t modulus) {
  return lowest + ((remainder - lowest) % modulus + modulus) % modulus;
}

bool two_can_make(Step a, Step b, int64_t sum) {
  const int64_t factor = std::gcd(a.stride, b.stride);
  if (sum % factor != 0) return false;
  const int64_t period = b.stride / factor;
  const auto wanted =
      static_cast<int64_t>(Int128{sum / factor} * inverse(a.stride / factor, period) % period);
  const int64_t beyond_b = std::max<int64_t>(sum - b.stride * b.last, 0);
  const int64_t lowest = beyond_b / a.stride + (beyond_b % a.stride != 0 ? 1 : 0);
  return first_from(lowest, wanted, period) <= std::min(a.last, sum / a.stride);
}

class Search {
 public:
  /// Adds a term that is an index from `first` to `last`, times a stride of either sign.
  void add(int64_t stride, int64_t first, int64_t last) {
    lowest_ += std::min(stride * first, stride * last);
    if (stride != 0 && last > first) steps_.at(count_++) = {std::abs(stride), last - first};
  }

  Overlap can_make(Int128 sum) {
    const Steps steps = merged();
    const Int128 rest = sum - lowest_;
    if (rest < 0 || rest > reach_of(steps)) return Overlap::no;
    if (solve(steps, static_cast<int64_t>(rest))) return Overlap::yes;
    return budget_ < 0 ? Overlap::cannot_tell : Overlap::no;
  }

 private:
  /// Returns the steps by falling stride, with equal strides merged into one.
  Steps merged() {
    std::sort(steps_.begin(), steps_.begin() + count_,
              [](Step a, Step b) { return a.stride > b.stride; });
    size_t kept = 0;
    for (const Step step : Steps(steps_.data(), count_)) {
      if (kept > 0 && steps_[kept - 1].stride == step.stride) {
        steps_[kept - 1].last += step.last;
      } else {
        steps_[kept++] = step;
      }
    }
    return {steps_.data(), kept};
  }

  /// This lists the sums that the steps from `cut` on could be asked for.
  struct Split {
    size_t cut;
    int64_t first;
    int64_t stride;
    int64_t count;
  };

  static Split narrowest_split(Steps steps, int64_t sum) {
    Split best{0, 0, 0, INT64_MAX};
    const int64_t reach = reach_of(steps);
    int64_t factor = 0;
    int64_t large_reach = 0;
    for (size_t cut = 1; cut < steps.size(); ++cut) {
      factor = std::gcd(factor, steps[cut - 1].stride);
      large_reach += steps[cut - 1].stride * steps[cut - 1].last;
      const int64_t first = first_from(std::max<int64_t>(sum - large_reach, 0), sum, factor);
      const int64_t highest = std::min(reach - large_reach, sum);
      const int64_t count = first > highest ? 0 : (highest - first) / factor + 1;
      if (count < best.count) best = {cut, first, factor, count};
    }
    return sum % std::gcd(factor, steps.back().stride) == 0 ? best : Split{};
  }

  /// `sum` is from 0 to the steps' reach.
  bool solve(Steps steps, int64_t sum) {
    if (steps.size() <= 1) return steps.empty() || sum % steps[0].stride == 0;
    if (steps.size() == 2) return two_can_make(steps[0], steps[1], sum);
    const Split split = narrowest_split(steps, sum);
    for (int64_t i = 0; i < split.count && --budget_ >= 0; ++i) {
      const int64_t small = split.first + i * split.stride;
      if (solve(steps.first(split.cut), sum - small) && solve(steps.subspan(split.cut), small))
        return true;
    }
    return false;
  }

  std::array<Step, 2 * kMaxRank + 1> steps_;
  size_t count_ = 0;
  int64_t lowest_ = 0;
  int budget_ = kMaxSteps;
};

/// Returns true if each axis steps over all that the faster ones cover.
bool is_nested(const View& view) {
  for (size_t axis = 0; axis < view.rank; ++axis) {
    const int64_t stride = std::abs(view.strides[axis]);
    int64_t covered = 0;
    for (size_t other = 0; other < view.rank; ++other) {
      const int64_t step = std::abs(view.strides[other]);
      if (other != axis && step <= stride) covered += step * (view.sizes[other] - 1);
    }
    if (view.sizes[axis] > 1 && covered >= stride) return false;
  }
  return true;
}

}  // namespace

// The search counts in units of the smaller element, to which both views are aligned.
Overlap overlap(const View& a, const View& b) {
  const int unit = std::min(info_of(a.dtype).bits, info_of(b.dtype).bits);
  Search search;
  for (const auto& [view, sign] : {std::pair{&a, 1}, {&b, -1}}) {
    const int width = info_of(view->dtype).bits / unit;
    search.add(sign, 0, width - 1);
    for (size_t axis = 0; axis < view->rank; ++axis) {
      search.add(sign * view->strides[axis] * width, 0, view->sizes[axis] - 1);
    }
  }
  return search.can_make((Int128{b.address} - Int128{a.address}) * 8 / unit);
}

// Two indices differ first on some axis, where the difference may be taken as positive.
Overlap self_overlap(const View& view) {
  if (is_nested(view)) return Overlap::no;
  Overlap answer = Overlap::no;
  for (size_t first = 0; first < view.rank; ++first) {
    if (view.sizes[first] == 1) continue;
    Search search;
    search.add(view.strides[first], 1, view.sizes[first] - 1);
    for (size_t axis = first + 1; axis < view.rank; ++axis) {
      search.add(view.strides[axis], 1 - view.sizes[axis], view.sizes[axis] - 1);
    }
    const Overlap found = search.can_make(0);
    if (found == Overlap::yes) return found;
    if (found == Overlap::cannot_tell) answer = found;
  }
  return answer;
}

}  // namespace ocblas::graph
