#pragma once

#include "ptxgen/ir/target.hpp"

namespace ocblas::templates {

/// The counters that the blocks of a split launch may take their turns by.
inline constexpr int64_t kMaxTickets = 4096;

/// What a plan knows of the device, and of what the caller lets it use.
struct Hardware {
  ptxgen::Target target;  ///< less what the device or its driver lacks
  int multiprocessors;
  bool allows_tf32 = false;
  int max_cluster_blocks =
      ptxgen::kMaxClusterBlocks;  ///< a power of two, if the target has clusters

  bool operator==(const Hardware&) const = default;
};

}  // namespace ocblas::templates
