#pragma once

#include "ptxgen/ir/target.hpp"

namespace ocblas::templates {

/// The blocks of a split launch count their arrivals in tickets, of which there are this many.
inline constexpr int64_t kMaxTickets = 4096;

/// This says how f32 factors may be multiplied. The order is that of ocblas_math_t.
enum class Math : uint8_t {
  /// Any core will do that keeps the error bound of an f32 loop.
  accurate,
  tf32,
  fma,
};

/// This is what a plan knows of the device, and of what the caller lets it use.
struct Hardware {
  /// The target leaves out the features that the device or its driver lacks.
  ptxgen::Target target;
  int multiprocessors;
  Math math = Math::accurate;
  /// This is a power of two, if the target has clusters.
  int max_cluster_blocks = ptxgen::kMaxClusterBlocks;

  /// This is the card's own compute capability, which a target below it does not slow. 0 stands for
  /// the target's.
  int card_sm = 0;

  /// Returns the newest target that the card could run.
  ptxgen::Target card() const {
    return card_sm == 0 ? target : ptxgen::best_target(card_sm, INT32_MAX).value_or(target);
  }

  bool operator==(const Hardware&) const = default;
};

}  // namespace ocblas::templates
