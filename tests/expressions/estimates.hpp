#pragma once

#include <ostream>
#include <vector>

#include "oracle/formats.hpp"

/// Results whose rounding the contract leaves open, each with a bound derived from its steps.
namespace ocblas::test {

struct Estimate {
  long double value = 0;
  double error = 0;  ///< infinite where nothing can be said

  Estimate operator-() const { return {-value, error}; }
  bool allows(long double got) const;
};

std::ostream& operator<<(std::ostream& out, const Estimate& estimate);

using Estimates = std::vector<Estimate>;

/// In f64 for that type, and in f32 for any other.
class Arithmetic {
 public:
  explicit Arithmetic(ocblas_dtype_t dtype);

  Estimate rounded(const Estimate& x, double roundings = 1) const;
  Estimate add(const Estimate& a, const Estimate& b) const;
  Estimate multiply(const Estimate& a, const Estimate& b) const;
  Estimate divide(const Estimate& a, const Estimate& b) const;
  Estimate stored(const Estimate& x, const Format& format) const;

  /// Pairwise summation's bound, as a share of the sum of the terms' sizes.
  double pairwise_error(int64_t count) const;

  /// Exact for integers whose partial sums all fit.
  Estimate sum(const Estimates& row) const;
  /// Of `count` pairs, with those of b `pitch` apart, added in any order. It is exact likewise.
  Estimate dot(const Estimate* a, const Estimate* b, size_t pitch, size_t count) const;
  Estimate mean(const Estimates& row) const;
  /// The bound holds for two passes and for merged partial means, but not for the mean square less
  /// the squared mean.
  Estimate variance(const Estimates& row) const;

  Estimates softmax(const Estimates& row) const;
  Estimates log_softmax(const Estimates& row) const;
  /// The norms, before their weights.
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
