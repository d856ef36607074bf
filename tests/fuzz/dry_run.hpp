#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "blas/runtime/handle.hpp"

namespace ocblas::fuzz {

struct Allocation {
  uint64_t start;
  uint64_t bytes;
};

/// This is all the device memory that there is. Nothing touches it.
inline constexpr Allocation kSmall{uint64_t{1} << 16, 4096};
inline constexpr Allocation kVast{uint64_t{1} << 61, uint64_t{1} << 62};

/// This is a handle whose calls stop once they are planned. A kernel takes far longer to write than
/// to plan, so only a few inputs, picked by their hash, go on to have theirs written.
class DryRun {
 public:
  /// `hardware` picks the target, the multiprocessors and the math mode.
  DryRun(uint8_t hardware, std::string_view input);

  ocblas_handle_t handle() { return handle_.get(); }
  /// Returns true if the call that has just given `status` was planned. Throws if no call may give
  /// that status.
  bool was_planned(ocblas_status_t status);

 private:
  class Device;

  std::shared_ptr<Device> device_;
  std::unique_ptr<ocblas_handle, decltype(&ocblas_destroy)> handle_{nullptr, ocblas_destroy};
};

using Expression = std::unique_ptr<ocblas_expr, decltype(&ocblas_expr_destroy)>;

}  // namespace ocblas::fuzz
