#include "compiler/execution_plan.hpp"

#include <algorithm>

namespace ocblas::compiler {

using templates::KernelLaunch;

void ExecutionPlan::build(const Schedule& schedule, const CallTensors& tensors,
                          const templates::Hardware& hardware, bool has_summaries) {
  tensors_ = &tensors;
  hardware_ = &hardware;
  has_summaries_ = has_summaries;
  select_kernels(schedule.fused);
  if (prefers_separate_passes_ && !schedule.separate_passes.ops.empty())
    select_kernels(schedule.separate_passes);
  bind_to_bases();
  if (schedule.is_ordered) {
    allocate_scratch();
  } else {
    std::ranges::sort(launches(), std::greater(), &KernelLaunch::count);
  }
}

void ExecutionPlan::select_kernels(const Partition& partition) {
  temporaries_.clear();
  scratch_.clear();
  temporary_bytes_ = partial_bytes_ = count_ = 0;
  prefers_separate_passes_ = false;
  for (const Temporary& temporary : partition.temporaries) {
    const View& view = temporaries_.emplace_back(sizes().dense(temporary.shape, temporary.dtype));
    scratch_.add(view.count() * bytes_of(view.dtype));
  }
  for (const templates::FusedOp& op : partition.ops) {
    if (!tensors_->has_work(op)) continue;
    templates::OperandViews operands;
    for (const Storage storage : op.arrays) {
      operands.add(storage, view_of(storage));
      if (is_nibble(view_of(storage).dtype)) count_halves(storage, operands);
    }
    const auto is_strided = [](const View* view) { return view->structure.is_strided(); };
    if (op.anchors.empty() && !std::ranges::all_of(operands.views(), is_strided))
      throw std::logic_error("only a product takes an operand with a structure");
    op.family().plan(op, operands, *this);
  }
}

const View& ExecutionPlan::base_of(Storage storage) const {
  uint64_t offset = 0;
  tensors_->to_base(storage, offset);
  return view_of(storage);
}

KernelLaunch& ExecutionPlan::add_launch(const templates::FusedOp& op, templates::AnySpec spec,
                                        int64_t blocks, int64_t count) {
  KernelLaunch& launch = count_ < launches_.size() ? launches_[count_] : launches_.emplace_back();
  ++count_;
  launch.op = &op;
  launch.spec = spec;
  launch.count = count;
  launch.blocks = blocks;
  launch.maps.clear();
  launch.summary.clear();
  return launch;
}

// A derived tensor's address counts halves already, but from its base's address in bytes.
void ExecutionPlan::count_halves(Storage storage, templates::OperandViews& operands) const {
  Storage base = storage;
  uint64_t offset = 0;
  tensors_->to_base(base, offset);
  View view = *operands.views().back();
  view.address += view_of(base).address;
  operands.replace(operands.views().size() - 1, storage, view);
}

void ExecutionPlan::bind_to_bases() {
  for (KernelLaunch& launch : launches()) {
    for (auto& [storage, offset] : launch.arrays) {
      const bool has_halves = !storage.is_temporary && is_nibble(view_of(storage).dtype);
      tensors_->to_base(storage, offset);
      if (has_halves)
        offset = static_cast<uint64_t>(static_cast<int64_t>(offset) >> 1) + (offset << 63);
    }
  }
}

void ExecutionPlan::allocate_scratch() {
  for (size_t number = 0; number < count_; ++number) {
    for (const auto& [storage, offset] : launches_[number].arrays) {
      if (storage.is_temporary) scratch_.use(storage.id, number);
    }
  }
  temporary_bytes_ = scratch_.arrange();
  for (KernelLaunch& launch : launches()) {
    for (auto& [storage, offset] : launch.arrays) {
      if (storage.is_temporary) offset += scratch_.offset_of(storage.id);
    }
  }
}

}  // namespace ocblas::compiler
