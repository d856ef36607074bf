#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "benches.hpp"
#include "driver/device.hpp"
#include "ptxgen/printer.hpp"
#include "ptxgen/text.hpp"
#include "templates/elementwise/emit.hpp"
#include "templates/elementwise/plan.hpp"
#include "timing.hpp"
#include "workspace.hpp"

namespace ocblas::bench {
namespace {

namespace elementwise = templates::elementwise;

constexpr int kProcesses = 3;

std::vector<elementwise::Spec> specs() {
  return elementwise::all_specs(driver::open_device(std::nullopt)->facts().target);
}

/// From a new process whose driver cache is `cache`.
std::vector<double> first_calls(const std::filesystem::path& cache) {
  const std::filesystem::path times = cache / "times";
  const std::string command = format_text(
      "CUDA_CACHE_DISABLE=0 CUDA_CACHE_PATH='{}' '{}' --first-calls >'{}'", cache.string(),
      std::filesystem::read_symlink("/proc/self/exe").string(), times.string());
  if (std::system(command.c_str()) != 0) throw std::runtime_error(command + " failed");
  std::ifstream file(times);
  return {std::istream_iterator<double>(file), {}};
}

/// Each kernel's median over the runs.
std::vector<double> by_kernel(const std::vector<std::vector<double>>& runs) {
  std::vector<double> medians;
  for (size_t kernel = 0; kernel < runs[0].size(); ++kernel) {
    std::vector<double> times(runs.size());
    for (size_t run = 0; run < runs.size(); ++run) times[run] = runs[run].at(kernel);
    medians.push_back(median(times));
  }
  return medians;
}

void add_rows(Report& report, const std::string& name, const std::vector<double>& times,
              double limit) {
  for (const auto& [which, time] :
       {std::pair{", median kernel", median(times)},
        {", slowest kernel", *std::max_element(times.begin(), times.end())}}) {
    report.add({.name = name + which,
                .unit = "ms",
                .ours = time,
                .goal = Row::Goal::excess,
                .target = limit});
  }
}

}  // namespace

void print_first_calls() {
  Workspace space(1024);
  space.fill_inputs(templates::DType::f32);
  for (const elementwise::Spec& spec : specs()) {
    const int64_t offset = spec.variant == elementwise::Variant::aligned ? 0 : 1;
    std::cout << 1e3 * space.seconds_each(1, [&] {
      space.call(templates::all_operations()[spec.operation], spec.dtype, 100, {offset, 0, offset});
    }) << '\n';
  }
}

void first_use(Report& report) {
  std::vector<std::vector<double>> generated(kProcesses);
  std::vector<std::vector<double>> compiled;
  std::vector<std::vector<double>> cached;
  for (std::vector<double>& times : generated) {
    for (const elementwise::Spec& spec : specs()) {
      times.push_back(1e3 * seconds_of([&] { print_ptx(emit(spec)); }));
    }
    std::string cache = std::filesystem::temp_directory_path() / "ocblas-bench-XXXXXX";
    if (mkdtemp(cache.data()) == nullptr) throw std::runtime_error("cannot create " + cache);
    compiled.push_back(first_calls(cache));
    cached.push_back(first_calls(cache));
    std::filesystem::remove_all(cache);
  }
  add_rows(report, "generated", by_kernel(generated), 0.5);

  // A process's first kernel also pays for the driver to start its compiler or open its cache.
  for (const auto& [name, runs, limit] :
       {std::tuple{"ready", compiled, 25.0}, {"cached", cached, 1.0}}) {
    const std::vector<double> times = by_kernel(runs);
    add_rows(report, name, {times.begin() + 1, times.end()}, limit);
    report.add({.name = name + std::string(", first of a process"),
                .unit = "ms",
                .ours = times[0],
                .goal = Row::Goal::excess,
                .target = limit});
  }
}

}  // namespace ocblas::bench
