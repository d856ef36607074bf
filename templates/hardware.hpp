#pragma once

#include "ptxgen/ir/target.hpp"

namespace ocblas::templates {

/// The blocks of a split launch count their arrivals in tickets, of which there are this many.
inline constexpr int64_t kMaxTickets = 4096;

/// This is what a plan knows of the device, and of what the caller lets it use.
struct Hardware {
  /// The target leaves out the features that the device or its driver lacks.
  ptxgen::Target target;
  int multiprocessors;
  bool allows_tf32 = false;
  /// This is a power of two, if the target has clusters.
  int max_cluster_blocks = ptxgen::kMaxClusterBlocks;

  bool operator==(const Hardware&) const = default;
};

}  // namespace ocblas::templates
