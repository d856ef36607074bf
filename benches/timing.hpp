#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

namespace ocblas::bench {

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// Returns each trial's median result. After one round of warming up, the trials alternate, also in
/// which goes first, so that a drift of the clocks or the temperature affects all alike.
inline std::vector<double> medians_in_turn(int rounds,
                                           const std::vector<std::function<double()>>& trials) {
  std::vector<std::vector<double>> samples(trials.size());
  for (const auto& trial : trials) trial();
  for (int round = 0; round < rounds; ++round) {
    for (size_t turn = 0; turn < trials.size(); ++turn) {
      const size_t i = (turn + static_cast<size_t>(round)) % trials.size();
      samples[i].push_back(trials[i]());
    }
  }
  std::vector<double> medians(trials.size());
  std::transform(samples.begin(), samples.end(), medians.begin(), median);
  return medians;
}

}  // namespace ocblas::bench
