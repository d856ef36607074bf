#include "support/ptxas.hpp"

#include <fstream>
#include <sstream>

#include "ptxgen/print/printer.hpp"
#include "support/environment.hpp"

namespace ocblas::test {

void WithPtxas::SetUp() {
  const std::string target = "sm_" + std::to_string(GetParam().sm);
  if (run_command("ptxas --help").out.find(target) != std::string::npos) return;
  ASSERT_FALSE(in_ci()) << "no ptxas for " << target << " on PATH";
  GTEST_SKIP() << "needs a ptxas that knows " << target;
}

std::string WithPtxas::complaints_about(std::span<const ptxgen::Kernel> kernels) {
  // All kernels go into one module, since starting ptxas takes as long as a kernel does.
  const TemporaryFolder folder;
  const std::string text = print_ptx(kernels);
  std::ofstream(folder.path / "all.ptx") << text;
  // This takes the text's own target, which may be sm_90a.
  const size_t start = text.find("sm_");
  const std::string target = text.substr(start, text.find('\n', start) - start);
  EXPECT_TRUE(target.starts_with("sm_" + std::to_string(GetParam().sm))) << target;

  const CommandResult result =
      run_command("cd '" + folder.path.string() +
                  "' && ptxas -v --warning-as-error -arch=" + target + " all.ptx");
  if (result.status != 0) return "ptxas failed: " + result.err;
  std::istringstream report(result.out + result.err);
  std::string complaints;
  size_t functions = 0;
  for (std::string line, previous; std::getline(report, line); previous = line) {
    // Serialised wgmma and an ignored setmaxnreg are mere "info" to ptxas.
    if (line.find("(C75") != std::string::npos ||
        line.find("Performance Loss") != std::string::npos)
      complaints.append(line).append("\n");
    if (line.find("stack frame") == std::string::npos) continue;
    ++functions;
    if (line != "    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads")
      complaints.append(previous).append(":").append(line).append("\n");
  }
  EXPECT_GE(functions, kernels.size());
  return complaints;
}

}  // namespace ocblas::test
