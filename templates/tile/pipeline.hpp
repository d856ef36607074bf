#pragma once

#include <functional>

#include "templates/common/indexing.hpp"

/// This file holds the producer and consumer pipeline of kernels that load by TMA.
namespace ocblas::templates {

struct PipelineShape {
  int stages;
  int stage_bytes;
  /// So many warps of each block consume every stage.
  int consumer_warps;
  /// The blocks of a cluster fill each other's stages, so they all release each one.
  int cluster_blocks;
  /// So many warps fill a stage with their own stores. With none, TMA fills it.
  int producer_warps = 0;
};

/// This is a place in the pipeline. The parity flips each time the stages wrap round.
struct PipelineState {
  ptxgen::Value stage;
  ptxgen::Value parity;
};

/// A pipeline is a circular buffer of stages in shared memory, which a producer fills and
/// consumer warps empty. Each stage has a "full" and an "empty" mbarrier.
class Pipeline {
 public:
  Pipeline(ptxgen::Builder& builder, const PipelineShape& shape);

  /// One thread calls this, before the mbarriers are published.
  void set_up() const;

  /// Runs `body` for each step, which is at least one, and returns the state after the last.
  PipelineState for_each_step(
      ptxgen::Value first_step, ptxgen::Value end_step, PipelineState first,
      const std::function<void(ptxgen::Value step, PipelineState)>& body) const;

  PipelineState after(PipelineState state) const;

  ptxgen::Value start() const { return stages_; }
  ptxgen::Value address_of(PipelineState state) const {
    return stages_ + state.stage * shape_.stage_bytes;
  }
  ptxgen::Value full(ptxgen::Value stage) const { return mbarriers_ + stage * 16; }

  /// The producer waits until the stage is empty.
  void acquire(PipelineState state) const;
  /// A whole producer warp says that it has stored its part of the stage, for wgmma to read.
  void publish(PipelineState state) const;
  /// The producer waits until every warp of the cluster has released every stage.
  void drain(PipelineState next) const;

  /// A consumer waits until the stage is full, and gets its address.
  ptxgen::Value wait(PipelineState state) const;
  /// A whole consumer warp says that it has done with the stage. If its threads have read the stage
  /// themselves, they must make a proxy fence first, or TMA may overtake their loads.
  void release(PipelineState state) const;
  /// A whole consumer warp says that its wgmmas have done with the stage before this one.
  void release_before(PipelineState state, ptxgen::Value condition) const;

 private:
  ptxgen::Value empty(ptxgen::Value stage) const { return full(stage) + 8; }

  ptxgen::Builder& builder_;
  PipelineShape shape_;
  ptxgen::Value stages_;
  ptxgen::Value mbarriers_;
};

}  // namespace ocblas::templates
