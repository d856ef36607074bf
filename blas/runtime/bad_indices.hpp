#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "driver/device.hpp"

namespace ocblas::blas {

/// This is the word of pinned host memory in which a handle's kernels report an index that is out
/// of range. It is thread-safe.
class BadIndices {
 public:
  BadIndices() = default;
  BadIndices(const BadIndices&) = delete;
  BadIndices& operator=(const BadIndices&) = delete;
  ~BadIndices();

  /// Returns the number that stands for a tensor's name in this process. It is never 0.
  static uint32_t code_of(const std::string& name);

  /// The device's context must be current.
  uint64_t address(const std::shared_ptr<driver::Device>& device);
  /// Throws Refusal once for the reports so far.
  void check();

 private:
  std::mutex mutex_;
  std::shared_ptr<driver::Device> device_;
  std::atomic<uint32_t*> word_ = nullptr;
};

}  // namespace ocblas::blas
