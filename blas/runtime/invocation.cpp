#include "blas/runtime/invocation.hpp"

#include <algorithm>

#include "blas/checks/tensor_memory.hpp"
#include "blas/runtime/launch.hpp"
#include "blas/runtime/scratch.hpp"
#include "driver/log.hpp"
#include "templates/elementwise/emit.hpp"
#include "templates/gemm/emit.hpp"
#include "templates/reduce/emit.hpp"

namespace ocblas::blas {
namespace {

namespace gemm = templates::gemm;

/// A formula is of one family, so the specs of two cannot be mistaken for each other.
template <class Spec>
struct KernelKey {
  Spec spec;
  const Formula* formula;
};

/// Calls `use` with the kernel, and says whether that can be launched.
template <class Spec, class Use>
bool with_kernel(const Call& call, const std::shared_ptr<const Formula>& formula, const Spec& spec,
                 Goal goal, const Use& use) {
  const KernelKey<Spec> key{spec, formula.get()};
  const auto make = [&] {
    std::unique_ptr<driver::LoadedKernel> loaded = load_new_kernel(call, [&] {
      ptxgen::Kernel kernel = emit(language::entry_name(spec), formula->graph, spec);
      kernel.cuda_source = formula->cuda_source;
      return kernel;
    });
    loaded->subject = formula;
    return loaded;
  };
  driver::KernelCache& kernels = call.device->kernels();
  const auto give = [&](std::shared_ptr<void> token) {
    call.device->give_to_graph(call.stream, std::move(token));
  };
  const std::shared_ptr<const driver::LoadedKernel> kernel =
      goal == Goal::prepare ? kernels.borrow(key, make)
      : call.is_capturing() ? kernels.capture(key, make, call.device->capture_id(call.stream), give)
                            : kernels.borrow(key, make, call.stream);
  if (goal == Goal::run && kernel->can_launch) use(*kernel);
  return kernel->can_launch;
}

void encode_maps(const Call& call, Step& step) {
  for (size_t i = 0; i < step.maps.size(); ++i) {
    gemm::MapArgument& map = step.maps[i];
    const uint64_t address = step.arguments.address(map.array);
    if (address == map.address) continue;
    const std::span words = std::span(step.arguments.all).subspan(i * ptxgen::kTensorMapWords);
    call.device->encode(map.map, address, words.first<ptxgen::kTensorMapWords>());
    map.address = address;
  }
}

/// Only some kernels can go backward, but any may leave a trail.
void choose_direction(Trail& trail, Step& step) {
  const size_t inputs = step.stage->inputs;
  const templates::Graph& graph = step.stage->formula->graph;
  if (step.count < Trail::kFewestBytes / bytes_of(graph.dtype_of(graph.outputs()[0]))) return;
  bool is_backward = false;
  const auto* spec = std::get_if<templates::elementwise::Spec>(&step.spec);
  if (spec != nullptr && spec->may_go_backward()) {
    for (size_t i = 0; i < inputs; ++i)
      is_backward = is_backward || trail.ends_at_end_of(step.arguments.address(i));
    step.arguments.all[0] = static_cast<uint64_t>(is_backward ? -step.count : step.count);
  }
  trail.leave(step.arguments.address(inputs), is_backward);
}

void log_plan(const Step& step) {
  if (step.product && driver::log_enabled(driver::LogLevel::debug))
    driver::log(driver::LogLevel::debug, "product " + describe_product(step));
}

}  // namespace

/// What a call holds from its first launch to its last.
struct Invocation::Claim {
  Claim(const Call& call, size_t scratch_bytes, std::span<const Tensor> tensors) {
    if (scratch_bytes > 0) scratch.emplace(call, scratch_bytes);
    if (scratch && scratch->workspace().bytes != 0) check_apart_from(scratch->workspace(), tensors);
    turn = call.take_turn();
  }

  std::optional<Scratch> scratch;
  std::unique_lock<std::mutex> turn;
};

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

// The claim is made only once the kernel is there, so that a compile holds up no other call.
bool Invocation::perform(const Call& call, Step& step, Goal goal,
                         std::optional<Claim>& claim) const {
  const Stage& stage = *step.stage;
  const auto fill_and_launch = [&](const driver::LoadedKernel& kernel) {
    if (!claim) claim.emplace(call, steps_.scratch_bytes(), arguments_.tensors());
    const std::optional<Scratch>& scratch = claim->scratch;
    const uint64_t scratch_data = scratch ? scratch->data() : 0;
    for (size_t i = 0; i < stage.scalars.size(); ++i)
      step.arguments.scalar(i) = terms_[stage.scalars[i]];
    for (size_t i = 0; i < step.arrays.size(); ++i) {
      const auto [storage, offset] = step.arrays[i];
      step.arguments.address(i) =
          offset +
          (storage.is_temporary ? scratch_data : arguments_.tensor(storage.id).view.address);
    }
    encode_maps(call, step);
    choose_direction(call.handle.trail, step);
    if (scratch && step.is_split()) {
      step.arguments.all[step.tickets_argument()] = scratch->tickets();
      step.arguments.all[step.records_argument()] = scratch_data + steps_.records_offset();
    }
    launch_in_turn(call, kernel, static_cast<uint32_t>(step.blocks), step.arguments.all);
  };
  return std::visit(
      [&](const auto& spec) {
        return with_kernel(call, stage.formula, spec, goal, fill_and_launch);
      },
      step.spec);
}

bool Invocation::perform_all(const Call& call, Goal goal) {
  std::optional<Claim> claim;
  const auto perform_each = [&](Goal its_goal) {
    for (Step& step : steps_.all()) {  // NOLINT(readability-use-anyofallof): the order matters
      if (!perform(call, step, its_goal, claim)) return false;
    }
    return true;
  };
  // A kernel that cannot be made must be found out before anything is written.
  if (goal == Goal::run && steps_.all().size() > 1 && !perform_each(Goal::prepare)) return false;
  return perform_each(goal);
}

void Invocation::plan(const Hardware& hardware) {
  max_cluster_blocks_ = hardware.max_cluster_blocks;
  steps_.plan(*compiled_, arguments_, hardware);
  for (const Step& step : steps_.all()) {
    checked_blocks(step.blocks, step.count);
    log_plan(step);
  }
}

void Invocation::run(const Call& call, std::span<const ocblas_arg_t> args, Goal goal) {
  const driver::DeviceFacts& facts = call.device->facts();
  const Hardware hardware{facts.target, facts.multiprocessors, call.allows_tf32,
                          facts.launches_clusters ? ptxgen::kMaxClusterBlocks : 1};
  const auto compile_for = [&](language::ScalarRange range) {
    planned_for_.reset();
    range_ = range;
    compiled_ = &expression_.compiled(arguments_.bindings(), arguments_.sizes(), range);
    check_shapes();
    terms_.resize(compiled_->host.size());
  };
  // Every call starts from moderate scalars, so that its bits do not depend on the call before.
  if (planned_for_ != hardware || range_ != language::ScalarRange::moderate ||
      !arguments_.refresh(args)) {
    planned_for_.reset();
    arguments_.bind(args);
    compile_for(language::ScalarRange::moderate);
  }
  while (!compiled_->host.evaluate(arguments_.scalars(), terms_))
    compile_for(language::ScalarRange::any);
  const auto has_work = [&](const Stage& stage) { return arguments_.has_work(stage); };
  if (!planned_for_ && std::ranges::none_of(compiled_->course.stages, has_work)) return;
  check_memory(call, arguments_.tensors());
  if (!planned_for_) {
    check_outputs_alone(arguments_.tensors());
    plan(hardware);
    planned_for_ = hardware;
  }
  // Only a loaded kernel tells whether its clusters fit a small GPU, or a part of one.
  while (!perform_all(call, goal)) {
    Hardware smaller = hardware;
    smaller.max_cluster_blocks = max_cluster_blocks_ / 2;
    planned_for_.reset();
    plan(smaller);
    planned_for_ = hardware;
  }
}

}  // namespace ocblas::blas
