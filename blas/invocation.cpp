#include "blas/invocation.hpp"

#include <algorithm>

#include "blas/launch.hpp"
#include "blas/tensor_memory.hpp"
#include "templates/elementwise/emit.hpp"

namespace ocblas::blas {
namespace {

namespace elementwise = templates::elementwise;
using templates::Space;
using templates::View;

struct KernelKey {
  elementwise::Spec spec;
  const Formula* formula;
};

std::unique_ptr<driver::LoadedKernel> load(const Call& call,
                                           const std::shared_ptr<const Formula>& formula,
                                           const elementwise::Spec& spec) {
  std::unique_ptr<driver::LoadedKernel> loaded = load_new_kernel(call, [&] {
    ptxgen::Kernel kernel =
        emit(format_text("expression_{}", name_of(spec.variant)), formula->graph, spec);
    kernel.cuda_source = formula->cuda_source;
    return kernel;
  });
  loaded->subject = formula;
  return loaded;
}

}  // namespace

void Invocation::check_shapes() const {
  for (const language::ShapeRule& rule : compiled_->shape_rules) {
    const Tensor& output = arguments_.tensor(rule.output);
    const auto fits = [&](language::VariableId id) {
      return arguments_.tensor(id).view.broadcasts_to(output.view);
    };
    if (std::ranges::all_of(rule.sources, fits)) continue;
    std::vector<const Tensor*> sources;
    sources.reserve(rule.sources.size());
    for (const language::VariableId id : rule.sources) sources.push_back(&arguments_.tensor(id));
    refuse_shapes(output, sources, rule.place.line);
  }
}

void Invocation::plan(Step& step, const Stage& stage, int sm) const {
  std::array<const View*, Space::kMaxOperands> views;
  std::ranges::transform(stage.arrays, views.begin(),
                         [&](language::VariableId id) { return &arguments_.tensor(id).view; });
  Space space(lead_of(stage).view, {views.data(), stage.arrays.size()});
  const elementwise::Plan plan(space, {stage.inputs, stage.formula->cost, sm});
  step.stage = &stage;
  step.count = space.count();
  step.spec = plan.spec();
  step.blocks = checked_blocks(plan.blocks(), step.count);
  plan.write(step.arguments, stage.scalars.size());
  step.offsets.resize(stage.arrays.size());
  for (size_t i = 0; i < step.offsets.size(); ++i)
    step.offsets[i] = step.arguments.address(i) - views[i]->address;
}

void Invocation::plan(int sm) {
  steps_.resize(std::max(steps_.size(), compiled_->stages.size()));
  step_count_ = 0;
  for (const Stage& stage : compiled_->stages) {
    if (!lead_of(stage).is_empty) plan(steps_[step_count_++], stage, sm);
  }
  // See language::Schedule.
  std::ranges::sort(std::span(steps_).first(step_count_), std::greater(), &Step::count);
  planned_sm_ = sm;
}

void Invocation::perform(const Call& call, Step& step, Goal goal) const {
  const Stage& stage = *step.stage;
  for (size_t i = 0; i < stage.scalars.size(); ++i)
    step.arguments.scalar(i) = terms_[stage.scalars[i]];
  for (size_t i = 0; i < stage.arrays.size(); ++i) {
    step.arguments.address(i) = arguments_.tensor(stage.arrays[i]).view.address + step.offsets[i];
  }
  const KernelKey key{step.spec, stage.formula.get()};
  const auto make = [&] { return load(call, stage.formula, step.spec); };
  driver::KernelCache& kernels = call.device->kernels();
  if (goal == Goal::prepare) {
    kernels.borrow(key, make);
  } else if (call.is_capturing()) {
    launch(call, kernels.get(key, make), step.blocks, step.arguments.all);
  } else {
    launch(call, *kernels.borrow(key, make), step.blocks, step.arguments.all);
  }
}

void Invocation::run(const Call& call, std::span<const ocblas_arg_t> args, Goal goal) {
  const int sm = call.device->facts().target.sm;
  if (planned_sm_ != sm || !arguments_.refresh(args)) {
    planned_sm_ = 0;
    arguments_.bind(args);
    compiled_ = &expression_.compiled(arguments_.bindings());
    check_shapes();
    terms_.resize(compiled_->host.size());
  }
  compiled_->host.evaluate(arguments_.scalars(), terms_);
  if (planned_sm_ == 0 && std::ranges::all_of(compiled_->stages, [&](const Stage& stage) {
        return lead_of(stage).is_empty;
      })) {
    return;
  }
  check_memory(call, arguments_.tensors());
  if (planned_sm_ == 0) {
    check_outputs_alone(arguments_.tensors());
    plan(sm);
  }

  // A kernel that cannot be made must be found out before anything is written.
  const std::span steps(steps_.data(), step_count_);
  if (goal == Goal::run && steps.size() > 1) {
    for (Step& step : steps) perform(call, step, Goal::prepare);
  }
  for (Step& step : steps) perform(call, step, goal);
}

}  // namespace ocblas::blas
