#include "blas/expression_run.hpp"

#include <algorithm>

#include "blas/arguments.hpp"
#include "blas/launch.hpp"
#include "blas/tensor_memory.hpp"
#include "templates/elementwise/emit.hpp"
#include "templates/elementwise/plan.hpp"

namespace ocblas::blas {
namespace {

namespace elementwise = templates::elementwise;
using templates::Space;
using templates::View;

struct KernelKey {
  elementwise::Spec spec;
  const Formula* formula;
};

void check_shapes(const Compiled& compiled, const Arguments& arguments) {
  for (const language::ShapeRule& rule : compiled.shape_rules) {
    const Tensor& output = arguments.tensor(rule.output);
    const auto fits = [&](language::VariableId id) {
      return arguments.tensor(id).view.broadcasts_to(output.view);
    };
    if (std::ranges::all_of(rule.sources, fits)) continue;
    std::vector<const Tensor*> sources;
    for (const language::VariableId id : rule.sources) sources.push_back(&arguments.tensor(id));
    refuse_shapes(output, sources, rule.place.line);
  }
}

class Runner {
 public:
  Runner(const Call& call, const Arguments& arguments, std::span<const uint64_t> terms)
      : call_(call), arguments_(arguments), terms_(terms) {}

  const Tensor& lead_of(const Stage& stage) const {
    return arguments_.tensor(stage.arrays[stage.inputs]);
  }

  void run(const Stage& stage, Goal goal) const {
    std::array<const View*, Space::kMaxOperands> views;
    std::ranges::transform(stage.arrays, views.begin(),
                           [&](language::VariableId id) { return &arguments_.tensor(id).view; });
    Space space(lead_of(stage).view, {views.data(), stage.arrays.size()});
    const elementwise::Plan plan(
        space, {stage.inputs, stage.formula->weight, call_.device->facts().target.sm});
    const uint32_t blocks = checked_blocks(plan.blocks(), space.count());

    const KernelKey key{plan.spec(), stage.formula.get()};
    const auto make = [&] { return load(stage.formula, plan.spec()); };
    driver::KernelCache& kernels = call_.device->kernels();
    if (goal == Goal::prepare) {
      kernels.borrow(key, make);
    } else if (call_.is_capturing()) {
      start(kernels.get(key, make), stage, plan, blocks);
    } else {
      start(*kernels.borrow(key, make), stage, plan, blocks);
    }
  }

 private:
  std::unique_ptr<driver::LoadedKernel> load(const std::shared_ptr<const Formula>& formula,
                                             const elementwise::Spec& spec) const {
    std::unique_ptr<driver::LoadedKernel> loaded = load_new_kernel(call_, [&] {
      ptxgen::Kernel kernel =
          emit(format_text("expression_{}", name_of(spec.variant)), formula->graph, spec);
      kernel.cuda_source = formula->cuda_source;
      return kernel;
    });
    loaded->subject = formula;
    return loaded;
  }

  /// The kernel could not have been loaded with more than kMaxArguments.
  void start(const driver::LoadedKernel& kernel, const Stage& stage, const elementwise::Plan& plan,
             uint32_t blocks) const {
    std::array<uint64_t, driver::Launch::kMaxArguments> scalars;
    std::ranges::transform(stage.scalars, scalars.begin(),
                           [&](uint32_t place) { return terms_[place]; });
    std::array<uint64_t, driver::Launch::kMaxArguments> all;
    launch(call_, kernel, blocks, plan.arguments({scalars.data(), stage.scalars.size()}, all));
  }

  const Call& call_;
  const Arguments& arguments_;
  std::span<const uint64_t> terms_;
};

int64_t count_of(const View& view) {
  int64_t count = 1;
  for (const int64_t size : view.sizes) count *= size;
  return count;
}

}  // namespace

void run_expression(const Call& call, Expression& expression, std::span<const ocblas_arg_t> args,
                    Goal goal) {
  const Arguments arguments(expression, args);
  const Compiled& compiled = expression.compiled(arguments.bindings);
  check_shapes(compiled, arguments);
  const ShortArray<uint64_t> terms(compiled.host.size());
  compiled.host.evaluate(arguments.values, terms);

  const Runner runner(call, arguments, terms);
  std::array<const Stage*, language::kMaxTensors> storage;
  size_t count = 0;
  for (const Stage& stage : compiled.stages) {
    if (!runner.lead_of(stage).is_empty) storage[count++] = &stage;
  }
  if (count == 0) return;
  check_memory(call, arguments.tensors());
  if (count == 1) return runner.run(*storage[0], goal);

  // A kernel that cannot be made must be found out before anything is written.
  const std::span stages(storage.data(), count);
  std::ranges::sort(stages, std::greater(),
                    [&](const Stage* stage) { return count_of(runner.lead_of(*stage).view); });
  for (const Stage* stage : stages) runner.run(*stage, Goal::prepare);
  if (goal == Goal::prepare) return;
  for (const Stage* stage : stages) runner.run(*stage, goal);
}

}  // namespace ocblas::blas
