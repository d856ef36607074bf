#include "support/ptxas.hpp"

#include <fstream>
#include <sstream>

#include "ptxgen/printer.hpp"
#include "support/environment.hpp"

namespace ocblas::test {

void WithPtxas::SetUp() {
  const std::string target = "sm_" + std::to_string(GetParam().sm);
  if (run_command("ptxas --help").out.find(target) != std::string::npos) return;
  ASSERT_FALSE(in_ci()) << "no ptxas for " << target << " on PATH";
  GTEST_SKIP() << "needs a ptxas that knows " << target;
}

void WithPtxas::expect_assembles(std::span<const ptxgen::Kernel> kernels) {
  // One module, since starting ptxas takes as long as a kernel does.
  const TemporaryFolder folder;
  std::ofstream(folder.path / "all.ptx") << print_ptx(kernels);

  const CommandResult result =
      run_command("cd '" + folder.path.string() + "' && ptxas -v --warning-as-error -arch=sm_" +
                  std::to_string(GetParam().sm) + " all.ptx");
  ASSERT_EQ(result.status, 0) << result.err;
  std::istringstream report(result.err);
  size_t functions = 0;
  for (std::string line, previous; std::getline(report, line); previous = line) {
    if (line.find("stack frame") == std::string::npos) continue;
    ++functions;
    EXPECT_EQ(line, "    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads")
        << previous;
  }
  EXPECT_GE(functions, kernels.size());
}

}  // namespace ocblas::test
