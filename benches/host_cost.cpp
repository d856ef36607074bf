// What a handle and a warm call cost, apart from the kernel's own work.

#include "benches.hpp"
#include "driver/cuda/api.hpp"
#include "driver/device.hpp"
#include "driver_call.hpp"
#include "ptxgen/printer.hpp"
#include "ptxgen/verifier.hpp"
#include "run_probe.hpp"
#include "templates/elementwise/named.hpp"
#include "timing.hpp"
#include "workspace.hpp"

namespace ocblas::bench {
namespace {

namespace cuda = driver::cuda;
namespace elementwise = templates::elementwise;

constexpr int64_t kN = 256;
constexpr int kCalls = 200;  // few enough that the launch queue never fills

/// The library's own kernel and attributes, launched by cuLaunchKernelEx with nothing around it.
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

  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    std::array<void*, sizeof...(arguments)> pointers{&arguments...};
    api_.call(api_.launch_kernel, &config_, function_, pointers.data(), nullptr);
  }

 private:
  const cuda::Api& api_ = cuda::Api::start();
  CUmod_st* module_ = nullptr;
  CUfunc_st* function_ = nullptr;
  cuda::LaunchAttribute dependent_{.id = cuda::kLaunchDependent, .value = 1, .rest_of_union = {}};
  cuda::LaunchConfig config_{};
};

template <class Ours, class... Pointers>
void compare(Report& report, const Workspace& space, const std::string& name, Ours ours,
             Pointers... pointers) {
  const auto device = driver::open_device(std::nullopt);
  const BareLaunch bare(
      emit(plan(*templates::find_operation(name), templates::DType::f32, templates::DType::f32,
                elementwise::Variant::aligned, device->facts().target)),
      space.stream);
  const auto call = [&] { check(ours(space.handle.get(), kN, pointers...)); };
  const auto microseconds_each = [&](const auto& work) {
    space.handle.synchronize();
    return 1e6 / kCalls * seconds_of([&] {
             for (int i = 0; i < kCalls; ++i) work();
           });
  };
  const std::vector<double> times =
      medians_in_turn(301, {[&] { return microseconds_each(call); },
                            [&] { return microseconds_each([&] { bare(kN, pointers...); }); }});
  report.add({name, "us", times[0], "launch", times[1], Row::Goal::excess, 0.5});
}

double free_device_bytes() {
  size_t free = 0;
  size_t total = 0;
  call_driver("cuMemGetInfo_v2", &free, &total);
  return static_cast<double>(free);
}

}  // namespace

void host_cost(Run& run) {
  Report& report = run.report;
  Workspace space(4 * kN);
  space.fill_inputs(test::kF32);
  const auto array = [&](size_t k) { return reinterpret_cast<float*>(space.arrays[k].data()); };
  compare(report, space, "relu", ocblas_relu, array(0), array(2));
  compare(report, space, "add", ocblas_add, array(0), array(1), array(2));
  report.add({.name = "heap allocations, all operations",
              .unit = "",
              .ours = run_probe("heap").at(0),
              .goal = Row::Goal::excess,
              .target = 0});
}

// The driver hands out memory 2 MiB at a time, so it takes many handles to see a small amount.
void memory(Run& run) {
  constexpr int kHandles = 10000;
  const Handle first;
  Buffer<float> x(first, std::vector<float>(kN));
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
