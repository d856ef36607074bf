#pragma once

#include <ostream>
#include <vector>

#include "oracle/formats.hpp"

/// Estimates are results whose rounding the contract leaves open, each with a bound derived from
/// its steps.
namespace ocblas::test {

struct Estimate {
  long double value = 0;
  /// This is infinite where nothing can be said.
  double error = 0;

  Estimate operator-() const { return {-value, error}; }
  bool allows(long double got) const;
};

std::ostream& operator<<(std::ostream& out, const Estimate& estimate);

using Estimates = std::vector<Estimate>;

/// This models arithmetic in f64 for that type, and in f32 for any other.
class Arithmetic {
 public:
  explicit Arithmetic(ocblas_dtype_t dtype);

  Estimate rounded(const Estimate& x, double roundings = 1) const;
  Estimate add(const Estimate& a, const Estimate& b) const;
  Estimate multiply(const Estimate& a, const Estimate& b) const;
  Estimate divide(const Estimate& a, const Estimate& b) const;
  Estimate stored(const Estimate& x, const Format& format) const;

  /// Returns pairwise summation's bound, as a fraction of the sum of the terms' sizes.
  double pairwise_error(int64_t count) const;

  /// The sum is exact for integers whose partial sums all fit.
  Estimate sum(const Estimates& row) const;
  /// Returns the dot product of `count` pairs, added in any order, where b's elements are `pitch`
  /// apart. Like `sum`, it is exact for integers that fit.
  Estimate dot(const Estimate* a, const Estimate* b, size_t pitch, size_t count) const;
  Estimate mean(const Estimates& row) const;
  /// The bound holds for two passes and for merged partial means, but not for the mean square less
  /// the squared mean.
  Estimate variance(const Estimates& row) const;

  Estimates softmax(const Estimates& row) const;
  Estimates log_softmax(const Estimates& row) const;
  /// These compute the norms, before their weights.
  Estimates rms_norm(const Estimates& row, double eps) const;
  Estimates layer_norm(const Estimates& row, double eps) const;

 private:
  double error_of_partial_means(const Estimates& row) const;
  Estimates exponentials(const Estimates& row) const;
  Estimates less_largest(Estimates row) const;
  Estimates over_root(Estimates row, const Estimate& square, double eps) const;

  Format format_;
  double roundoff_;
  double smallest_;
  double largest_;
};

}  // namespace ocblas::test
