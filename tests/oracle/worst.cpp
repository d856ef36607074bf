#include "oracle/worst.hpp"

#include <algorithm>
#include <future>
#include <sstream>
#include <thread>

namespace ocblas::test {

std::string Finding::where(const Format& format) const {
  std::ostringstream text;
  text.precision(format.bytes == 8 ? 17 : format.bytes == 4 ? 9 : 5);
  for (const uint64_t& bits : inputs) {
    if (&bits != inputs.data()) text << ", ";
    if (format.is_float()) {
      text << format.decode(bits);
    } else {
      text << format.decode_integer(bits);
    }
  }
  return text.str();
}

void Worst::note(const Finding& finding) {
  if (!std::isfinite(finding.error)) {
    if (special.error < 0) special = {kInfinity, finding.inputs};
  } else if (finding.error > finite.error) {
    finite = finding;
  }
}

void Worst::merge(const Worst& other) {
  note(other.finite);
  note(other.special);
}

std::vector<Worst> judge_on_host(const Problem& problem, const std::vector<Bits>& inputs,
                                 const std::vector<Bits>& results) {
  const size_t threads = std::max(1U, std::thread::hardware_concurrency());
  const auto judge_share = [&](size_t first) {
    std::vector<Worst> worst(results.size());
    Finding finding{0, Bits(inputs.size())};
    for (size_t i = first; i < results[0].size(); i += threads) {
      std::array<uint64_t, 3> x{};
      for (size_t k = 0; k < inputs.size(); ++k) x[k] = finding.inputs[k] = inputs[k][i];
      const Expected<Wide> expected(problem, x[0], x[1], x[2]);
      for (size_t set = 0; set < results.size(); ++set) {
        finding.error = expected.error(results[set][i], set == 0);
        worst[set].note(finding);
      }
    }
    return worst;
  };

  std::vector<std::future<std::vector<Worst>>> shares(threads);
  for (size_t i = 0; i < threads; ++i) shares[i] = std::async(std::launch::async, judge_share, i);
  std::vector<Worst> total(results.size());
  for (auto& share : shares) {
    const std::vector<Worst> worst = share.get();
    for (size_t set = 0; set < total.size(); ++set) total[set].merge(worst[set]);
  }
  return total;
}

}  // namespace ocblas::test
