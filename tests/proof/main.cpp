// Checks every operation's error bound on a GPU. scripts/prove runs it.

#include <cuda_runtime_api.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <iostream>
#include <regex>

#include "proof/table.hpp"

namespace ocblas::test {
namespace {

int run(int argc, char** argv, Peer peer) {
  CLI::App app("Checks every error bound. The exit status is 1 if one is broken.", "prove");
  std::string only;
  std::string table;
  app.add_option("--only", only, "A regular expression for names such as 'exp f32'");
  app.add_option("--table", table, "Write the results to this Markdown file");
  CLI11_PARSE(app, argc, argv);

  cudaDeviceProp properties{};
  if (cudaGetDeviceProperties(&properties, 0) != cudaSuccess)
    throw std::runtime_error("it needs a GPU");
  setenv("OCBLAS_DEVICE", "cuda", 1);
  Prover prover(peer);
  const std::regex wanted(only);
  std::vector<Verdict> verdicts;
  int broken = 0;
  std::vector<OperationCase> operations = catalogue();
  operations.insert(operations.end(), narrowing_catalogue().begin(), narrowing_catalogue().end());
  for (const OperationCase& operation : operations) {
    for (const Problem& problem : operation.problems(true)) {
      if (!std::regex_search(operation.describe(problem), wanted)) continue;
      const Verdict& verdict = verdicts.emplace_back(prover.prove(operation, problem));
      std::cout << summary(verdict) << std::endl;
      if (!verdict.holds()) ++broken;
    }
  }
  if (verdicts.empty()) throw std::runtime_error("nothing matches '" + only + "'");
  std::cout << broken << " of " << verdicts.size() << " bounds are broken" << std::endl;
  if (!table.empty() &&
      !(std::ofstream(table) << markdown(verdicts, properties.name) << std::flush)) {
    throw std::runtime_error("cannot write to " + table);
  }
  return broken == 0 ? 0 : 1;
}

}  // namespace
}  // namespace ocblas::test

int ocblas_main(int argc, char** argv, ocblas::test::Peer peer) {
  try {
    return ocblas::test::run(argc, argv, peer);
  } catch (const std::exception& error) {
    std::cerr << "prove: " << error.what() << '\n';
    return 2;
  }
}
