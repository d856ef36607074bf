// This measures how long a kernel's first use takes, with a cold and a warm driver cache.

#include <cstdlib>
#include <filesystem>

#include "benches.hpp"
#include "driver/device.hpp"
#include "ptxgen/print/printer.hpp"
#include "run_probe.hpp"
#include "templates/elementwise/named.hpp"
#include "timing.hpp"
#include "workspace.hpp"

namespace ocblas::bench {
namespace {

namespace elementwise = templates::elementwise;

/// Returns each kernel's median over the runs.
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
  report.add({name + ", median", "ms", median(times), {}, {}, Row::Goal::excess, limit});
  report.add({name + ", slowest", "ms", std::ranges::max(times)});
}

std::vector<double> generation_times(bool core) {
  std::vector<double> times;
  for (const elementwise::NamedSpec& spec :
       elementwise::all_specs(driver::open_device(std::nullopt)->facts().target)) {
    if (is_core(test::operation_named(graph::all_operations()[spec.operation].name)) != core)
      continue;
    times.push_back(1e3 * seconds_of([&] { print_ptx(emit(spec)); }));
  }
  return times;
}

/// Each round has an empty driver cache, which one process fills and a second one reads.
void measure(Report& report, const std::string& kernels, int rounds) {
  std::vector<std::vector<double>> generated;
  std::vector<std::vector<double>> compiled;
  std::vector<std::vector<double>> cached;
  for (int round = 0; round < rounds; ++round) {
    generated.push_back(generation_times(kernels == "core"));
    std::string cache = std::filesystem::temp_directory_path() / "ocblas-bench-XXXXXX";
    if (mkdtemp(cache.data()) == nullptr) throw std::runtime_error("cannot create " + cache);
    const std::string variables = "CUDA_CACHE_DISABLE=0 CUDA_CACHE_PATH='" + cache + "'";
    compiled.push_back(run_probe(kernels, variables));
    cached.push_back(run_probe(kernels, variables));
    std::filesystem::remove_all(cache);
  }
  add_rows(report, kernels + ": generated", by_kernel(generated), 0.5);
  add_rows(report, kernels + ": ready", by_kernel(compiled), 25);
  add_rows(report, kernels + ": ready once cached", by_kernel(cached), 1);
}

}  // namespace

void first_use(Run& run) {
  measure(run.report, "core", 3);
  measure(run.report, "others", 1);
}

}  // namespace ocblas::bench
