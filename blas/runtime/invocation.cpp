#include "blas/runtime/invocation.hpp"

#include <algorithm>

#include "blas/checks/tensor_memory.hpp"
#include "blas/runtime/launch.hpp"
#include "blas/runtime/scratch.hpp"
#include "driver/log.hpp"

namespace ocblas::blas {
namespace {

using templates::KernelLaunch;

/// A kernel graph is of one family, so the specs of two cannot be mistaken for each other.
struct KernelKey {
  templates::AnySpec spec;
  const templates::KernelGraph* kernel;
};

/// Calls `use` with the launch's kernel, and returns true if that kernel can be launched.
template <class Use>
bool with_kernel(const Call& call, const KernelLaunch& launch, Goal goal, const Use& use) {
  const KernelKey key{launch.spec, launch.op->kernel.get()};
  const auto make = [&] {
    std::unique_ptr<driver::LoadedKernel> loaded =
        load_new_kernel(call, [&] { return compiler::emit(*key.kernel, key.spec); });
    loaded->subject = launch.op->kernel;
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

void encode_maps(const Call& call, KernelLaunch& launch) {
  for (size_t i = 0; i < launch.maps.size(); ++i) {
    templates::MapArgument& map = launch.maps[i];
    // Only a list may be misaligned, and its kernel rounds down too.
    const uint64_t address =
        launch.arguments.address(map.array) & ~uint64_t{templates::kVectorBytes - 1};
    if (address == map.address) continue;
    const std::span words = launch.arguments.all().subspan(i * ptxgen::kTensorMapWords);
    call.device->encode(map.map, address, words.first<ptxgen::kTensorMapWords>());
    map.address = address;
  }
}

/// Only some kernels can go backward, but any may leave its output in the L2 cache.
void choose_direction(L2Direction& last, KernelLaunch& launch) {
  const size_t inputs = launch.op->inputs;
  const graph::Graph& graph = launch.op->kernel->graph;
  if (launch.count < L2Direction::kFewestBytes / bytes_of(graph.dtype_of(graph.outputs()[0])))
    return;
  bool is_backward = false;
  if (const std::optional<size_t> count = launch.arguments.layout().signed_count) {
    for (size_t i = 0; i < inputs; ++i)
      is_backward = is_backward || last.ends_at_end_of(launch.arguments.address(i));
    launch.arguments.all()[*count] =
        static_cast<uint64_t>(is_backward ? -launch.count : launch.count);
  }
  last.leave(launch.arguments.address(inputs), is_backward);
}

}  // namespace

/// A call holds its scratch and the launch lock from its first launch to its last.
struct Invocation::Claim {
  Claim(const Call& call, size_t scratch_bytes, std::span<const Tensor> tensors) {
    if (scratch_bytes > 0) scratch.emplace(call, scratch_bytes);
    if (scratch && scratch->workspace().bytes != 0) check_apart_from(scratch->workspace(), tensors);
    lock = call.lock_launches();
  }

  std::optional<Scratch> scratch;
  std::unique_lock<std::mutex> lock;
};

const compiler::CallTensors& Invocation::tensors() const {
  if (expression_.has_views()) return geometry_;
  return arguments_;
}

bool Invocation::evaluate_terms(const Call& call, Goal goal) {
  if (!expression_.has_views()) return schedule_->host.evaluate(arguments_.scalars(), terms_);
  geometry_.set_reporting([&](const compiler::HostInput& input) -> graph::Number {
    if (input.kind == compiler::HostInput::Kind::report_address)
      return {goal == Goal::prepare ? 0 : call.handle.bad_indices.address(call.handle.device)};
    codes_.resize(expression_.variables().size());
    uint32_t& code = codes_[input.id];
    if (code == 0) code = BadIndices::code_of(expression_.variables()[input.id].name);
    return {code};
  });
  return schedule_->host.evaluate(geometry_.scalars(), terms_);
}

void Invocation::check_shapes() const {
  for (const compiler::ShapeRule& rule : schedule_->shape_rules) {
    const Tensor& output = arguments_.tensor(rule.output);
    const auto fits = [&](compiler::VariableId id) {
      return arguments_.tensor(id).view.broadcasts_to(output.view);
    };
    if (std::ranges::all_of(rule.sources, fits)) continue;
    std::vector<const Tensor*> sources;
    sources.reserve(rule.sources.size());
    for (const compiler::VariableId id : rule.sources) sources.push_back(&arguments_.tensor(id));
    refuse_shapes(output, sources, rule.place.line);
  }
}

// The claim is made only once the kernel is there, so that a compile holds up no other call.
bool Invocation::perform(const Call& call, KernelLaunch& launch, Goal goal,
                         std::optional<Claim>& claim) const {
  templates::KernelArguments& arguments = launch.arguments;
  const auto fill_and_launch = [&](const driver::LoadedKernel& kernel) {
    if (!claim) claim.emplace(call, plan_.scratch_bytes(), arguments_.tensors());
    const std::optional<Scratch>& scratch = claim->scratch;
    const uint64_t scratch_data = scratch ? scratch->data() : 0;
    for (size_t i = 0; i < launch.op->scalars.size(); ++i)
      arguments.scalar(i) = terms_[launch.op->scalars[i]];
    for (size_t i = 0; i < launch.arrays.size(); ++i) {
      const auto [storage, offset] = launch.arrays[i];
      arguments.address(i) = offset + (storage.is_temporary ? scratch_data
                                       : storage.id == graph::Storage::kNowhere
                                           ? 0
                                           : arguments_.tensor(storage.id).view.address);
    }
    encode_maps(call, launch);
    choose_direction(call.handle.l2_direction, launch);
    if (const std::optional<size_t> tickets = arguments.layout().tickets) {
      arguments.all()[*tickets] = scratch.value().tickets();
      arguments.all()[*tickets + 1] = scratch_data + plan_.partials_offset();
    }
    launch_locked(call, kernel, static_cast<uint32_t>(launch.blocks), arguments.all(),
                  arguments.layout());
  };
  return with_kernel(call, launch, goal, fill_and_launch);
}

bool Invocation::perform_all(const Call& call, Goal goal) {
  std::optional<Claim> claim;
  const auto perform_each = [&](Goal its_goal) {
    for (KernelLaunch& launch :
         plan_.launches()) {  // NOLINT(readability-use-anyofallof): the order matters
      if (!perform(call, launch, its_goal, claim)) return false;
    }
    return true;
  };
  // A kernel that cannot be made must be found out before anything is written.
  if (goal == Goal::run && plan_.launches().size() > 1 && !perform_each(Goal::prepare))
    return false;
  return perform_each(goal);
}

void Invocation::plan(const Hardware& hardware) {
  max_cluster_blocks_ = hardware.max_cluster_blocks;
  plan_.build(*schedule_, tensors(), hardware, driver::log_enabled(driver::LogLevel::debug));
  for (const KernelLaunch& launch : plan_.launches()) {
    checked_blocks(launch.blocks, launch.count);
    if (!launch.summary.empty()) driver::log(driver::LogLevel::debug, launch.summary);
  }
}

void Invocation::run(const Call& call, std::span<const ocblas_arg_t> args, Goal goal,
                     Structures structures) {
  const Hardware hardware = hardware_of(call);
  const auto compile_for = [&](compiler::ScalarRange range) {
    planned_for_.reset();
    range_ = range;
    schedule_ = &expression_.schedule(arguments_.bindings(), arguments_, range, geometry_);
    check_shapes();
    terms_.resize(schedule_->host.size());
  };
  // Every call starts from moderate scalars, so that its bits do not depend on the call before.
  if (planned_for_ != hardware || range_ != compiler::ScalarRange::moderate ||
      !arguments_.refresh(args, structures)) {
    planned_for_.reset();
    arguments_.bind(args, structures);
    compile_for(compiler::ScalarRange::moderate);
  } else if (expression_.has_views() && !geometry_.refresh()) {
    compile_for(compiler::ScalarRange::moderate);
  }
  while (!evaluate_terms(call, goal)) compile_for(compiler::ScalarRange::any);
  const auto has_work = [&](const templates::FusedOp& op) { return tensors().has_work(op); };
  if (!planned_for_ && std::ranges::none_of(schedule_->fused.ops, has_work)) return;
  const bool is_checked = !std::ranges::all_of(structures, &graph::Structure::is_strided);
  if (!is_checked) check_memory(call, arguments_.tensors());
  if (!planned_for_) {
    if (!is_checked) check_outputs_alone(arguments_.tensors());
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

Explanation Invocation::explain(const Call& call, std::span<const ocblas_arg_t> args) {
  run(call, args, Goal::prepare);
  if (!planned_for_) return {};
  Hardware hardware = *planned_for_;
  hardware.max_cluster_blocks = max_cluster_blocks_;
  compiler::ExecutionPlan with_summaries;
  with_summaries.build(*schedule_, tensors(), hardware, true);
  return explanation_of(with_summaries);
}

}  // namespace ocblas::blas
