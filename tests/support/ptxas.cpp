#include "support/ptxas.hpp"

#include <fstream>

#include "ptxgen/printer.hpp"
#include "support/environment.hpp"

namespace ocblas::test {
namespace {

size_t occurrences(const std::string& text, const std::string& part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace

void WithPtxas::SetUp() {
  const char* ci = std::getenv("CI");
  const std::string target = "sm_" + std::to_string(GetParam().sm);
  if (run_command("ptxas --help").out.find(target) != std::string::npos) return;
  ASSERT_FALSE(ci != nullptr && std::string(ci) == "true")
      << "no ptxas for " << target << " on PATH";
  GTEST_SKIP() << "needs a ptxas that knows " << target;
}

void WithPtxas::expect_assembles(std::span<const ptxgen::Kernel> kernels) {
  // One module, since starting ptxas takes as long as a kernel does.
  const TemporaryFolder folder;
  std::ofstream module(folder.path / "all.ptx");
  for (const ptxgen::Kernel& kernel : kernels) {
    const std::string ptx = print_ptx(kernel);
    module << ptx.substr(&kernel == kernels.data() ? 0 : ptx.find(".visible"));
  }
  module.close();

  const CommandResult result =
      run_command("cd '" + folder.path.string() + "' && ptxas -v --warning-as-error -arch=sm_" +
                  std::to_string(GetParam().sm) + " all.ptx");
  ASSERT_EQ(result.status, 0) << result.err;
  const std::string clean = " 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads";
  EXPECT_EQ(occurrences(result.err, "Compiling entry function"), kernels.size());
  EXPECT_GE(occurrences(result.err, clean), kernels.size());
  EXPECT_EQ(occurrences(result.err, clean), occurrences(result.err, "bytes stack frame"));
}

}  // namespace ocblas::test
