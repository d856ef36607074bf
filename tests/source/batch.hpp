#pragma once

#include <string>
#include <vector>

#include "oracle/formats.hpp"
#include "support/environment.hpp"

namespace ocblas::test {

/// A Batch holds kernels in one language, which run_batch.py builds and launches together from
/// their JSON alone.
class Batch {
 public:
  explicit Batch(std::string language) : language_(std::move(language)) {}

  /// Gives the launch's number. The scalars and inputs are in the kernel's order.
  size_t add(const std::string& kernel_json, size_t n, const std::vector<double>& scalars,
             const std::vector<Bits>& inputs);

  /// Runs the batch. Returns false if that failed the test, or skipped it for want of a tool.
  bool run();

  /// Also expects that nothing was written past it.
  Bits output(size_t launch, size_t index = 0) const;

  /// Returns the assembly, where the language is only compiled.
  std::string compiled() const { return read_file(folder_.path / "compiled.txt"); }

 private:
  struct Output {
    size_t start;
    size_t count;
    int element_bytes;
  };

  std::string language_;
  TemporaryFolder folder_;
  std::string launches_;
  std::string memory_;
  std::vector<std::vector<Output>> outputs_;
};

}  // namespace ocblas::test
