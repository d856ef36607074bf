#pragma once

#include <string>

#include "oracle/judge.hpp"

namespace ocblas::test {

/// A Finding is an error, and the inputs that gave it.
struct Finding {
  double error = -1;
  Bits inputs{};

  /// Returns text such as "1.5, -2e-30".
  std::string where(const Format& format) const;
};

/// This holds the largest finite error, and apart from it the first wrong NaN, infinity, zero or
/// integer.
struct Worst {
  Finding finite;
  Finding special;

  void note(const Finding& finding);
  void merge(const Worst& other);
  bool is_within(double bound) const {
    return special.error < 0 && finite.error >= 0 && finite.error <= bound;
  }
};

/// Judges each set of results against the host's reference, on all cores. The first set is ours;
/// the others are peers', whose signs of zero are let pass.
std::vector<Worst> judge_on_host(const Problem& problem, const std::vector<Bits>& inputs,
                                 const std::vector<Bits>& results);

}  // namespace ocblas::test
