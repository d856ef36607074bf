// This measures the time that a short reduction takes, called again and again on a stream, beside
// cuBLAS.

#include "benches.hpp"
#include "beside_cublas.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::bench {
namespace {

constexpr int kTimedCalls = 400;

void compare(Run& run, const Workspace& space, const std::string& name, const Routine& routine) {
  if (!std::regex_search(name, run.wanted)) return;
  std::vector<std::function<double()>> sides{
      [&] { return 1e6 * space.seconds_each(kTimedCalls, routine.ours); }};
  if (routine.cublas) {
    sides.emplace_back([&] { return 1e6 * space.seconds_each(kTimedCalls, routine.cublas); });
  }
  const std::vector<double> times = medians_in_turn(11, sides);
  // Half of cuBLAS's time for this one is less than it takes to launch an empty kernel.
  const auto target = name == "isamax, 2^10, to the device" ? std::nullopt : std::optional(2.0);
  run.report.add({.name = name,
                  .unit = "us",
                  .ours = times[0],
                  .peer = "cuBLAS",
                  .theirs = routine.cublas ? std::optional(times[1]) : std::nullopt,
                  .target = target});
}

}  // namespace

void small_reductions(Run& run) {
  BesideCublas space(4 << 20);
  space.fill_inputs(test::kF32);
  const auto* x = space.array<float>(0);
  const auto* y = space.array<float>(1);
  float value_on_host = 0;
  int64_t index_on_host = 0;
  for (const bool on_device : {true, false}) {
    space.set_pointer_mode(on_device ? OCBLAS_POINTER_MODE_DEVICE : OCBLAS_POINTER_MODE_HOST);
    float* value = on_device ? space.array<float>(3) : &value_on_host;
    int64_t* index = on_device ? space.array<int64_t>(3) : &index_on_host;
    const auto measure = [&](const std::string& name, auto ours, auto... arguments) {
      for (int exponent = 10; exponent <= 20; exponent += 2) {
        compare(run, space,
                format_text("{}, 2^{}, to the {}", name, exponent, on_device ? "device" : "host"),
                space.bind(name, ours, int64_t{1} << exponent, arguments...));
      }
    };
    measure("sdot", ocblas_sdot, x, 1, y, 1, value);
    measure("snrm2", ocblas_snrm2, x, 1, value);
    measure("sasum", ocblas_sasum, x, 1, value);
    measure("isamax", ocblas_isamax, x, 1, index);
  }
}

}  // namespace ocblas::bench
