// This measures what a handle and a warm call cost, apart from the kernel's own work.

#include "benches.hpp"
#include "compiler/inference/typing.hpp"
#include "driver/cuda/api.hpp"
#include "driver/device.hpp"
#include "driver_call.hpp"
#include "fusion.hpp"
#include "graph/extract.hpp"
#include "ptxgen/ir/verifier.hpp"
#include "ptxgen/print/printer.hpp"
#include "run_probe.hpp"
#include "templates/common/lower.hpp"
#include "templates/elementwise/emit.hpp"
#include "templates/elementwise/named.hpp"
#include "templates/elementwise/plan.hpp"
#include "timing.hpp"
#include "workspace.hpp"

namespace ocblas::bench {
namespace {

namespace cuda = driver::cuda;
namespace elementwise = templates::elementwise;

constexpr int64_t kSmallSize = 256;
// These are few enough that the launch queue never fills.
constexpr int kCalls = 200;

/// This launches the library's own kernel, with its attributes, by cuLaunchKernelEx and nothing
/// else.
class BareLaunch {
 public:
  BareLaunch(const ptxgen::Kernel& kernel, ocblas_stream_t stream) {
    api_.call(api_.load_module, &module_, print_ptx(kernel).c_str(), 0U, nullptr, nullptr);
    api_.call(api_.get_function, &function_, module_, kernel.name.c_str());
    config_ = {1, 1,      1,           static_cast<unsigned>(kernel.block_threads), 1, 1,
               0, stream, &dependent_, may_launch_early(kernel) ? 1U : 0U};
  }
  BareLaunch(const BareLaunch&) = delete;
  BareLaunch& operator=(const BareLaunch&) = delete;
  ~BareLaunch() { api_.unload_module(module_); }

  void operator()(void** arguments) const {
    api_.call(api_.launch_kernel, &config_, function_, arguments, nullptr);
  }

 private:
  const cuda::Api& api_ = cuda::Api::start();
  CUmod_st* module_ = nullptr;
  CUfunc_st* function_ = nullptr;
  cuda::LaunchAttribute dependent_{.id = cuda::kLaunchDependent, .value = {1}};
  cuda::LaunchConfig config_{};
};

/// `arguments` launch one block of `kernel`, as `call` does.
template <class Call>
void compare(Report& report, const Workspace& space, const std::string& name,
             std::optional<double> limit, const Call& call, const ptxgen::Kernel& kernel,
             std::span<uint64_t> arguments) {
  const BareLaunch bare(kernel, space.stream);
  std::vector<void*> pointers;
  for (uint64_t& argument : arguments) pointers.push_back(&argument);
  const auto microseconds_each = [&](const auto& work) {
    space.handle.synchronize();
    return 1e6 / kCalls * seconds_of([&] {
             for (int i = 0; i < kCalls; ++i) work();
           });
  };
  const std::vector<double> times =
      medians_in_turn(301, {[&] { return microseconds_each(call); },
                            [&] { return microseconds_each([&] { bare(pointers.data()); }); }});
  report.add({name, "us", times[0], "launch", times[1], Row::Goal::excess, limit});
}

ptxgen::Target target() { return driver::open_device(std::nullopt)->facts().target; }

template <class Ours, class... Pointers>
void compare_named(Report& report, const Workspace& space, const std::string& name, Ours ours,
                   Pointers... pointers) {
  std::array arguments{uint64_t{kSmallSize}, reinterpret_cast<uint64_t>(pointers)...};
  compare(
      report, space, name, std::nullopt,
      [&] { check(ours(space.handle.get(), kSmallSize, pointers...)); },
      emit(plan(*graph::find_operation(name), graph::DType::f32, graph::DType::f32,
                elementwise::Variant::aligned, target())),
      arguments);
}

void compare_expression(Report& report, Workspace& space) {
  const Fusion fusion = small_fusion();
  BoundFusion bound(space, fusion);
  const compiler::Ast program = compiler::parse(fusion.source);
  std::vector<compiler::Binding> bindings;
  while (bindings.size() < program.variables.size()) {
    bindings.push_back({compiler::Binding::Kind::tensor, graph::DType::f32,
                        static_cast<compiler::VariableId>(bindings.size())});
  }
  const graph::Graph whole = infer(program, {bindings, graph::Sizes()}).graph;
  const graph::Graph graph = extract(whole, whole.outputs());

  // The fusion lists its tensors in the order of the kernel's, and has two axes.
  std::array<graph::View, 4> views{};
  std::array<const graph::View*, 4> operands{};
  for (size_t i = 0; i < views.size(); ++i) {
    const ocblas_tensor_t& tensor = bound.tensors()[i];
    const bool has_rows = tensor.rank == 2;
    operands[i] = &(views[i] = {reinterpret_cast<uint64_t>(tensor.data),
                                graph::DType::f32,
                                2,
                                {tensor.shape[tensor.rank - 1], has_rows ? tensor.shape[0] : 1},
                                {1, has_rows ? tensor.strides[0] : 0}});
  }
  templates::Space indices(views[3], operands);
  const elementwise::Plan plan(indices, {3, templates::cost_of(graph), target().sm});
  templates::KernelArguments arguments{};
  plan.write(arguments, {});
  const ptxgen::Kernel kernel = emit("bare", graph, plan.spec());
  compare(
      report, space, fusion.name, 1, [&] { bound.run(); }, kernel, arguments.all());

  const auto run_on_other_rows = [&] {
    for (ocblas_tensor_t& tensor : bound.tensors()) {
      if (tensor.rank == 2) tensor.shape[0] = 7 - tensor.shape[0];
    }
    bound.run();
  };
  compare(report, space, fusion.name + ", new shapes each time", std::nullopt, run_on_other_rows,
          kernel, arguments.all());
}

}  // namespace

void host_cost(Run& run) {
  Report& report = run.report;
  Workspace space(4 * kSmallSize);
  space.fill_inputs(test::kF32);
  const auto array = [&](size_t k) { return reinterpret_cast<float*>(space.arrays[k].data()); };
  compare_named(report, space, "relu", ocblas_relu, array(0), array(2));
  compare_named(report, space, "add", ocblas_add, array(0), array(1), array(2));
  compare_expression(report, space);
  report.add({.name = "heap allocations, all calls",
              .unit = "",
              .ours = run_probe("heap").at(0),
              .goal = Row::Goal::excess,
              .target = 0});
}

// The driver hands out memory 2 MiB at a time, so it takes many handles to see a small amount.
void memory(Run& run) {
  constexpr int kHandles = 10000;
  const Handle first;
  Buffer<float> x(first, std::vector<float>(kSmallSize));
  first.relu(x, x);
  first.synchronize();
  const double before = free_device_bytes();
  const std::vector<Handle> handles(kHandles);
  for (const Handle& handle : handles) handle.relu(x, x);
  first.synchronize();
  run.report.add({.name = "device memory for each used handle",
                  .unit = "bytes",
                  .ours = (before - free_device_bytes()) / kHandles,
                  .goal = Row::Goal::excess,
                  .target = 0});
}

}  // namespace ocblas::bench
