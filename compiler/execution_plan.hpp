#pragma once

#include <span>
#include <vector>

#include "compiler/schedule.hpp"
#include "compiler/scratch_layout.hpp"

namespace ocblas::compiler {

/// These are an expression's launches and its scratch, for one set of shapes, strides and
/// alignments.
class ExecutionPlan final : private templates::Planner {
 public:
  /// Replaces the plan. It allocates only while it grows, unless it `has_summaries`.
  void build(const Schedule& schedule, const CallTensors& tensors,
             const templates::Hardware& hardware, bool has_summaries = false);

  std::span<templates::KernelLaunch> launches() { return {launches_.data(), count_}; }
  std::span<const templates::KernelLaunch> launches() const { return {launches_.data(), count_}; }

  /// Temporaries come first in scratch, and then the partial results of a split launch.
  size_t partials_offset() const { return temporary_bytes_; }
  size_t scratch_bytes() const { return temporary_bytes_ + partial_bytes_; }

 private:
  const templates::Hardware& hardware() const override { return *hardware_; }
  const Sizes& sizes() const override { return tensors_->sizes(); }
  const View& view_of(Storage storage) const override {
    return storage.is_temporary ? temporaries_[storage.id] : tensors_->view_of(storage.id);
  }
  const View& base_of(Storage storage) const override;
  bool wants_summaries() const override { return has_summaries_; }
  templates::KernelLaunch& add_launch(const templates::FusedOp& op, templates::AnySpec spec,
                                      int64_t blocks, int64_t count) override;
  Storage add_temporary(int64_t bytes) override {
    return {.id = static_cast<uint32_t>(scratch_.add(bytes)), .is_temporary = true};
  }
  void reserve_partials(size_t bytes) override { partial_bytes_ = std::max(partial_bytes_, bytes); }
  void prefer_separate_passes() override { prefers_separate_passes_ = true; }

  void select_kernels(const Partition& partition);
  /// Gives the last of the operands, which has 4-bit elements, the address that kernels see.
  void count_halves(Storage storage, templates::OperandViews& operands) const;
  /// Turns each launch's arrays into a bound tensor or a temporary, and an offset in bytes.
  void bind_to_bases();
  /// Launches are planned with every temporary at address 0. This moves each to its place.
  void allocate_scratch();

  // These three are valid only during `build`.
  const CallTensors* tensors_ = nullptr;
  const templates::Hardware* hardware_ = nullptr;
  bool has_summaries_ = false;

  /// This list never shrinks, so that the launches' memory is used again.
  std::vector<templates::KernelLaunch> launches_;
  size_t count_ = 0;
  std::vector<View> temporaries_;
  /// The partition's temporaries come first, and then those that families add.
  ScratchLayout scratch_;
  size_t temporary_bytes_ = 0;
  size_t partial_bytes_ = 0;
  bool prefers_separate_passes_ = false;
};

}  // namespace ocblas::compiler
