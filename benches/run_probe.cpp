#include "run_probe.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <filesystem>

namespace ocblas::bench {

std::vector<double> run_probe(const std::string& what, const std::string& variables) {
  Dl_info module{};
  dladdr(reinterpret_cast<const void*>(&run_probe), &module);
  const std::string probe =
      std::filesystem::path(module.dli_fname).parent_path() / "bin/bench_probe";
  const std::string command = variables + " '" + probe + "' " + what;
  FILE* output = popen(command.c_str(), "r");
  if (output == nullptr) throw std::runtime_error("cannot start " + command);
  std::vector<double> numbers;
  for (double number = 0; std::fscanf(output, "%lf", &number) == 1;) numbers.push_back(number);
  if (pclose(output) != 0) throw std::runtime_error(command + " failed");
  return numbers;
}

}  // namespace ocblas::bench
