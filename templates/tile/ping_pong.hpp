#pragma once

#include "templates/tile/pipeline.hpp"

namespace ocblas::templates {

/// This holds the last warpgroup back from a work tile's last steps until the first has issued its
/// own. Each one's epilogue then runs while the other multiplies, and they draw level again as the
/// pipeline refills.
class PingPong {
 public:
  /// The parity holds only if every work tile waits or none does, so it is used only if they all
  /// have the same steps.
  PingPong(ptxgen::Builder& builder, const PipelineShape& shape, bool has_equal_steps)
      : builder_(builder),
        shape_(shape),
        is_used_(shape.consumer_warps > 4 && has_equal_steps),
        mbarrier_(builder.shared_memory(8)) {}

  /// One thread calls this, before the mbarriers are published.
  void set_up() const;

  /// Every consumer warp calls these. `parity` is that of the work tiles that it has done.
  void before_step(ptxgen::Value warp, ptxgen::Value step, ptxgen::Value end_step,
                   ptxgen::Value parity) const;
  void after_steps(ptxgen::Value warp) const;

 private:
  ptxgen::Builder& builder_;
  PipelineShape shape_;
  bool is_used_;
  ptxgen::Value mbarrier_;
};

}  // namespace ocblas::templates
