// Measures ocblas beside its peers, against the target that each group sets.
// scripts/bench runs it.

#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>

#include "benches.hpp"
#include "driver/device.hpp"

namespace ocblas::bench {
namespace {

const std::vector<std::pair<std::string, void (*)(Run&)>> kGroups{
    {"bandwidth", bandwidth},
    {"misaligned", misaligned},
    {"chain", chain},
    {"host", host_cost},
    {"memory", memory},
    {"first-use", first_use},
    {"fused", fused},
    {"pixels", pixels},
    {"indexing", indexing},
    {"transposed", transposed},
    {"awkward", awkward},
    {"new-expressions", new_expressions},
    {"blas", blas},
    {"small-reductions", small_reductions},
    {"gemv", gemv},
    {"rows", rows},
    {"sums", sums},
    {"scratch", scratch},
    {"gemm", gemm},
    {"random-gemm", random_gemm},
    {"skinny-gemm", skinny_gemm},
    {"gemm-error", gemm_error},
    {"tiny-batches", tiny_batches},
    {"deepbench", deepbench},
    {"language-models", language_models},
    {"attention-batches", attention_batches},
    {"solvers", solvers},
    {"complex", complex_routines},
    {"structured", structured},
    {"solves", solves},
    {"level3", level3},
    {"factorizations", factorizations},
    {"lists", lists},
    {"epilogues", epilogues},
    {"first-gemm", first_gemm},
    {"mlp", mlp},
    {"poisson", poisson}};

int run_groups(int argc, char** argv, test::Peer pytorch) {
  CLI::App app("Measures ocblas beside its peers. The exit status is 1 if a target is missed.",
               "bench");
  std::vector<std::string> only;
  std::string json_path;
  std::string wanted;
  app.add_option("--only", only, "Run just these groups")->check(CLI::IsMember(kGroups));
  app.add_option("--json", json_path, "Also write the rows to this file");
  app.add_option("--rows", wanted, "A regular expression for rows such as 'exp f32'");
  CLI11_PARSE(app, argc, argv);

  const auto device = driver::open_device(std::nullopt);
  if (device->facts().name.starts_with("simulator"))
    throw std::runtime_error("the simulator has no speed to measure");
  // A program that launches kernels of its own has a current context.
  const driver::ActiveDevice active(*device);
  std::cout << device->facts().name << '\n';
  Run run{{}, pytorch, std::regex(wanted)};
  Report& report = run.report;
  for (const auto& [name, measure] : kGroups) {
    if (!only.empty() && std::find(only.begin(), only.end(), name) == only.end()) continue;
    report.begin_group(name);
    measure(run);
  }
  std::cout << '\n' << report.misses() << " targets missed" << std::endl;
  if (!json_path.empty() &&
      !(std::ofstream(json_path) << report.json(device->facts().name) << std::flush)) {
    throw std::runtime_error("cannot write to " + json_path);
  }
  return report.misses() == 0 ? 0 : 1;
}

}  // namespace
}  // namespace ocblas::bench

int ocblas_main(int argc, char** argv, ocblas::test::Peer peer) {
  try {
    return ocblas::bench::run_groups(argc, argv, peer);
  } catch (const std::exception& error) {
    std::cerr << "bench: " << error.what() << '\n';
    return 2;
  }
}
