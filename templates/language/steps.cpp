#include "templates/language/steps.hpp"

#include <algorithm>

#include "templates/elementwise/plan.hpp"

namespace ocblas::templates::language {

using reduce::Hardware;

std::string entry_name(const elementwise::Spec& spec) {
  return format_text("expression_{}", name_of(spec.variant));
}

std::string entry_name(const reduce::Spec& spec) {
  return format_text("reduction_{}", name_of(spec.form));
}

bool Steps::plan(Step& step, const CallTensors& tensors, Hardware hardware) {
  const Stage& stage = *step.stage;
  const Formula& formula = *stage.formula;
  std::array<View, Space::kMaxOperands> reshaped;
  std::array<const View*, Space::kMaxOperands> all_views;
  const std::span views(all_views.data(), stage.arrays.size());
  for (size_t i = 0; i < views.size(); ++i) {
    const Storage storage = stage.arrays[i];
    views[i] = storage.is_temporary ? &temporaries_[storage.id] : &tensors.view_of(storage.id);
    if (storage.inserted != 0) views[i] = &(reshaped[i] = with_axes(*views[i], storage.inserted));
  }

  bool is_better_apart = false;
  if (formula.profile) {
    const View space = tensors.sizes().dense(stage.along.shape, DType::u8);
    const reduce::Plan plan({space, stage.along.axes, views}, *formula.profile, hardware);
    step.count = plan.count();
    step.spec = plan.spec();
    step.blocks = plan.blocks();
    plan.write(step.arguments);
    record_bytes_ = std::max(record_bytes_, plan.record_bytes());
    is_better_apart = plan.is_better_apart();
  } else {
    Space space(*views[stage.inputs], views);
    const elementwise::Plan plan(space, {stage.inputs, formula.cost, hardware.sm});
    step.count = space.count();
    step.spec = plan.spec();
    step.blocks = plan.blocks();
    plan.write(step.arguments, stage.scalars.size());
  }
  step.offsets.resize(views.size());
  for (size_t i = 0; i < views.size(); ++i)
    step.offsets[i] =
        step.arguments.address(i) - (stage.arrays[i].is_temporary ? 0 : views[i]->address);
  return is_better_apart;
}

bool Steps::plan(const Course& course, const CallTensors& tensors, Hardware hardware) {
  constexpr size_t kAlignment = 256;
  // Far more than any device has, and short of wrapping.
  constexpr size_t kMostBytes = size_t{1} << 60;
  temporaries_.clear();
  temporary_bytes_ = record_bytes_ = 0;
  for (const Temporary& temporary : course.temporaries) {
    View& view = temporaries_.emplace_back(tensors.sizes().dense(temporary.shape, temporary.dtype));
    view.address = temporary_bytes_;
    const auto bytes = static_cast<size_t>(view.count() * bytes_of(view.dtype));
    temporary_bytes_ =
        std::min(temporary_bytes_ + (bytes + kAlignment - 1) / kAlignment * kAlignment, kMostBytes);
  }
  steps_.resize(std::max(steps_.size(), course.stages.size()));
  count_ = 0;
  bool is_better_apart = false;
  for (const Stage& stage : course.stages) {
    if (!tensors.has_work(stage)) continue;
    steps_[count_].stage = &stage;
    is_better_apart = plan(steps_[count_++], tensors, hardware) || is_better_apart;
  }
  return is_better_apart;
}

void Steps::plan(const Compiled& compiled, const CallTensors& tensors, Hardware hardware) {
  if (plan(compiled.course, tensors, hardware) && !compiled.apart.stages.empty())
    plan(compiled.apart, tensors, hardware);
  // See launches_by_shape.
  if (!compiled.is_in_order) std::ranges::sort(all(), std::greater(), &Step::count);
}

}  // namespace ocblas::templates::language
