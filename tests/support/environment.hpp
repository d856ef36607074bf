#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#define SKIP_WITHOUT_GPU() \
  if (!ocblas::test::on_gpu()) GTEST_SKIP() << "needs a GPU"

#define SKIP_WITHOUT_GPU_OR_SIMULATED_HOPPER()                         \
  if (!ocblas::test::on_gpu() && !ocblas::test::on_simulated_hopper()) \
  GTEST_SKIP() << "needs a GPU, or OCBLAS_DEVICE=sim:90"

namespace ocblas::test {

/// Returns false for `sim`, and for each `sim:NN`.
bool on_gpu();
bool on_simulated_hopper();

/// Where a missing tool fails a test that would otherwise be skipped.
bool in_ci();

/// Sets an environment variable for a scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const char* value);
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable();

 private:
  const char* name_;
  std::optional<std::string> before_;
};

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path); }

  std::filesystem::path path;
};

struct CommandResult {
  int status;
  std::string out;
  std::string err;
};

CommandResult run_command(const std::string& command);

/// A file of this build, such as "bin/ocblas-dump", quoted for the shell.
std::string built(const std::string& relative_path);

std::string read_file(const std::filesystem::path& path);

/// Runs checks in a fresh process, for those that change it for good.
void expect_in_new_process(const std::function<void()>& checks);

}  // namespace ocblas::test
