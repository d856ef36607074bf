#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ocblas::bench {

/// A Row is one measurement, beside its peer where it has one.
struct Row {
  /// The goal says what the target bounds.
  enum class Goal : uint8_t {
    /// Our speed over the peer's must be at least the target.
    speedup,
    /// Our figure, less the peer's if there is one, must be at most the target.
    excess,
  };

  std::string name;
  std::string unit;
  double ours;
  std::string peer{};
  std::optional<double> theirs{};
  Goal goal = Goal::speedup;
  std::optional<double> target{};

  /// Returns the figure that the target is about.
  std::optional<double> score() const;
  bool misses() const;
};

/// Returns the target for keeping up with a peer. Where that is at the memory's limit, the ratio
/// moves by 0.6% from one card to the next, so within 1% counts as level.
inline double level_with(std::optional<double> peer_speed, double copy_speed) {
  return peer_speed.value_or(0) >= 0.97 * copy_speed ? 0.99 : 1;
}

/// The rows must all have the same unit and the same peer.
Row geometric_mean(std::string name, const std::vector<Row>& rows, double target);

/// Prints rows as they come, and keeps them for the JSON.
class Report {
 public:
  void begin_group(std::string name);
  void add(const Row& row);

  int misses() const;
  std::string json(const std::string& device) const;

 private:
  std::string group_;
  std::vector<std::pair<std::string, Row>> rows_;
};

}  // namespace ocblas::bench
