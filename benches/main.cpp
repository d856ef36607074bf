// ocblas-bench: measures ocblas beside its peers, against the targets in docs/performance.md.

#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>

#include "benches.hpp"
#include "driver/device.hpp"

namespace ocblas::bench {
namespace {

const std::vector<std::pair<std::string, void (*)(Report&)>> kGroups{
    {"bandwidth", bandwidth}, {"misaligned", misaligned}, {"chain", chain},
    {"host", host_cost},      {"memory", memory},         {"first-use", first_use}};

int run(int argc, char** argv) {
  CLI::App app("Measures ocblas beside its peers. The exit status is 1 if a target is missed.");
  std::vector<std::string> only;
  std::string json_path;
  bool first_calls = false;
  app.add_option("--only", only, "Run just these groups")->check(CLI::IsMember(kGroups));
  app.add_option("--json", json_path, "Also write the rows to this file");
  app.add_flag("--first-calls", first_calls)->group("");
  CLI11_PARSE(app, argc, argv);
  if (first_calls) {
    print_first_calls();
    return 0;
  }

  const auto device = driver::open_device(std::nullopt);
  if (device->facts().name == "simulator")
    throw std::runtime_error("the simulator has no speed to measure");
  // A program that launches kernels of its own has a current context.
  const driver::ActiveDevice active(*device);
  std::cout << device->facts().name << '\n';
  Report report;
  for (const auto& [name, measure] : kGroups) {
    if (!only.empty() && std::find(only.begin(), only.end(), name) == only.end()) continue;
    report.begin_group(name);
    measure(report);
  }
  std::cout << '\n' << report.misses() << " targets missed\n";
  if (!json_path.empty() &&
      !(std::ofstream(json_path) << report.json(device->facts().name) << std::flush)) {
    throw std::runtime_error("cannot write to " + json_path);
  }
  return report.misses() == 0 ? 0 : 1;
}

}  // namespace
}  // namespace ocblas::bench

int main(int argc, char** argv) {
  try {
    return ocblas::bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "ocblas-bench: " << error.what() << '\n';
    return 2;
  }
}
