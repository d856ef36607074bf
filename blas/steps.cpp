#include "blas/steps.hpp"

#include <algorithm>

#include "blas/launch.hpp"
#include "templates/elementwise/plan.hpp"

namespace ocblas::blas {

using templates::Space;
using templates::View;

bool Steps::plan(Step& step, const Arguments& arguments, Hardware hardware) {
  const Stage& stage = *step.stage;
  const Formula& formula = *stage.formula;
  std::array<View, Space::kMaxOperands> reshaped;
  std::array<const View*, Space::kMaxOperands> all_views;
  const std::span views(all_views.data(), stage.arrays.size());
  for (size_t i = 0; i < views.size(); ++i) {
    const language::Storage storage = stage.arrays[i];
    views[i] =
        storage.is_temporary ? &temporaries_[storage.id] : &arguments.tensor(storage.id).view;
    if (storage.inserted != 0)
      views[i] = &(reshaped[i] = language::with_axes(*views[i], storage.inserted));
  }

  bool is_better_apart = false;
  if (formula.profile) {
    const View space = arguments.sizes().dense(stage.along.shape, templates::DType::u8);
    const templates::reduce::Plan plan({space, stage.along.axes, views}, *formula.profile,
                                       hardware);
    step.spec = plan.spec();
    step.blocks = checked_blocks(plan.blocks(), plan.count());
    plan.write(step.arguments);
    record_bytes_ = std::max(record_bytes_, plan.record_bytes());
    is_better_apart = plan.is_better_apart();
  } else {
    Space space(*views[stage.inputs], views);
    const templates::elementwise::Plan plan(space, {stage.inputs, formula.cost, hardware.sm});
    step.count = space.count();
    step.spec = plan.spec();
    step.blocks = checked_blocks(plan.blocks(), step.count);
    plan.write(step.arguments, stage.scalars.size());
  }
  step.offsets.resize(views.size());
  for (size_t i = 0; i < views.size(); ++i)
    step.offsets[i] =
        step.arguments.address(i) - (stage.arrays[i].is_temporary ? 0 : views[i]->address);
  return is_better_apart;
}

bool Steps::plan(const Course& course, const Arguments& arguments, Hardware hardware) {
  constexpr size_t kAlignment = 256;
  temporaries_.clear();
  temporary_bytes_ = record_bytes_ = 0;
  for (const language::Temporary& temporary : course.temporaries) {
    View& view =
        temporaries_.emplace_back(arguments.sizes().dense(temporary.shape, temporary.dtype));
    view.address = temporary_bytes_;
    const auto bytes = static_cast<size_t>(view.count() * bytes_of(view.dtype));
    // Far more than any device has, and short of wrapping.
    temporary_bytes_ =
        std::min(temporary_bytes_ + (bytes + kAlignment - 1) / kAlignment * kAlignment,
                 Tensor::kMaxSpanBytes);
  }
  steps_.resize(std::max(steps_.size(), course.stages.size()));
  count_ = 0;
  bool is_better_apart = false;
  for (const Stage& stage : course.stages) {
    if (!arguments.has_work(stage)) continue;
    steps_[count_].stage = &stage;
    is_better_apart = plan(steps_[count_++], arguments, hardware) || is_better_apart;
  }
  return is_better_apart;
}

void Steps::plan(const Compiled& compiled, const Arguments& arguments, Hardware hardware) {
  if (plan(compiled.course, arguments, hardware) && !compiled.apart.stages.empty())
    plan(compiled.apart, arguments, hardware);
  // See language::launches_by_shape.
  if (!compiled.is_in_order) std::ranges::sort(all(), std::greater(), &Step::count);
}

}  // namespace ocblas::blas
