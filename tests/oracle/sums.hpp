#pragma once

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "ocblas/ocblas.hpp"

namespace ocblas::test {

/// This runs two expressions that need scratch, over small whole numbers so that the results are
/// exact.
class Sums {
 public:
  static constexpr int64_t kColumns = 256;

  /// Different seeds give different results.
  Sums(const Handle& handle, int seed, int64_t rows = 512)
      : rows_(rows),
        values_(values(seed, rows)),
        x_(handle, values_),
        y_(handle, x_.size()),
        s_(handle, 1) {
    clear(handle);
  }

  /// This takes one launch, whose blocks merge their partials in scratch.
  void total(const Handle& handle) const { total_.run(handle, {{"x", x_}, {"s", Tensor(s_, {})}}); }
  /// This takes several launches, with temporaries.
  void centre(const Handle& handle) const {
    centre_.run(handle,
                {{"x", Tensor(x_, {rows_, kColumns})}, {"y", Tensor(y_, {rows_, kColumns})}});
  }
  void run(const Handle& handle) const {
    total(handle);
    centre(handle);
  }

  /// Overwrites the results, and waits.
  void clear(const Handle& handle) {
    handle.fill(0.5, s_);
    handle.fill(0.5, y_);
    handle.synchronize();
  }

  // The work must have ended, unless it is on the stream of the handle that made this.
  bool has_total() const {
    return s_.to_host()[0] == std::accumulate(values_.begin(), values_.end(), 0.0);
  }
  bool has_centred() const {
    std::vector<float> of_row(static_cast<size_t>(rows_));
    std::vector<float> of_column(kColumns);
    for (size_t i = 0; i < values_.size(); ++i) {
      of_row[i / kColumns] += values_[i];
      of_column[i % kColumns] += values_[i];
    }
    std::vector<float> expected = values_;
    for (size_t i = 0; i < expected.size(); ++i) {
      expected[i] -= of_row[i / kColumns] + of_column[i % kColumns];
    }
    return y_.to_host() == expected;
  }
  bool are_right() const { return has_total() && has_centred(); }

 private:
  static std::vector<float> values(int seed, int64_t rows) {
    std::vector<float> result(static_cast<size_t>(rows * kColumns));
    std::generate(result.begin(), result.end(),
                  [engine = std::minstd_rand(static_cast<unsigned>(seed) + 1)]() mutable {
                    return static_cast<float>(engine() % 7) - 3;
                  });
    return result;
  }

  Expr total_{"s = sum(x)"};
  Expr centre_{"y = x - sum(x, axis=0) - sum(x, axis=1)"};
  int64_t rows_;
  std::vector<float> values_;
  Buffer<float> x_;
  mutable Buffer<float> y_;
  mutable Buffer<float> s_;
};

}  // namespace ocblas::test
