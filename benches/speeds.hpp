#pragma once

#include <functional>
#include <optional>

#include "timing.hpp"
#include "workspace.hpp"

namespace ocblas::bench {

using Work = std::function<void()>;

/// These are in GB/s.
struct Speeds {
  double ours;
  double copy;
  std::optional<double> peer;
};

/// Measures our work, the copy and, if there is one, the peer's form of the work, in rotation.
inline Speeds measure_speeds(Workspace& space, double gigabytes, const Work& ours,
                             const std::function<double()>& peer_seconds = nullptr) {
  std::vector<std::function<double()>> sides{
      [&] { return gigabytes / space.device_seconds_each(ours); },
      [&] { return space.copy_speed(); }};
  if (peer_seconds) sides.emplace_back([&] { return gigabytes / peer_seconds(); });
  const std::vector<double> speeds = medians_in_turn(7, sides);
  return {speeds[0], speeds[1], peer_seconds ? std::optional(speeds[2]) : std::nullopt};
}

}  // namespace ocblas::bench
