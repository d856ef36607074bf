#pragma once

#include "templates/gemm/epilogue.hpp"

namespace ocblas::templates::gemm {

/// This is what the kernels that load by TMA have in common. One producer thread, in the warp after
/// all that work, keeps a pipeline filled. It runs on from one work tile to the next, so the next
/// tile's factors arrive during the epilogue. A stage holds one step of A and then of the Bs, which
/// the blocks of a cluster share.
class PersistentBlock {
 public:
  PersistentBlock(ptxgen::Builder& builder, const Graph& graph, const Spec& spec);

  const Declared& parameters() const { return parameters_; }
  const Pipeline& pipeline() const { return pipeline_; }
  PipelineShape pipeline_shape() const;
  ptxgen::Value warp() const { return warp_; }

  /// Emits the kernel. One thread runs `set_up` for any further mbarriers, and then the warps that
  /// are not the producer's run `work`.
  void run(const std::function<void()>& set_up, const std::function<void()>& work) const;

  /// `body` takes the state of the tile's first step, and the parity of the work tiles done so far.
  /// It returns the state after its last step, and so does this.
  PipelineState for_each_work_tile(const std::function<PipelineState(const WorkTile&, PipelineState,
                                                                     ptxgen::Value)>& body) const;

  /// Where A and B must not be read, as when alpha on the device is 0, this shrinks the work tile
  /// to one step past the end of k.
  WorkTile to_multiply(WorkTile work) const;

  // These three serve the kernels whose accumulators are wgmma's.
  std::vector<Fragment> fragments() const;
  Epilogue epilogue_of(const WorkTile& work) const;
  /// Merges the splits of k, and runs the epilogue.
  void finish(const Epilogue& epilogue, const WorkTile& work, const Values& accumulators) const;

 private:
  /// Returns the tensor map of one of the kernel's arrays, which must have one.
  TmaOperand map_of(size_t map, size_t array, const WorkTile& work) const;
  /// Returns, for each square of a structured A in this step, whether TMA loads it.
  Values squares_loaded(const WorkTile& work, ptxgen::Value step) const;
  void load_squares(const WorkTile& work, ptxgen::Value step, PipelineState state) const;
  void produce() const;
  void fill(const WorkTile& work, ptxgen::Value step, PipelineState state) const;

  ptxgen::Builder& builder_;
  const Graph& graph_;
  const Spec& spec_;
  Declared parameters_;
  ptxgen::Value warp_;
  ptxgen::Value staging_;
  Pipeline pipeline_;
  std::vector<TmaOperand> maps_;
};

}  // namespace ocblas::templates::gemm
