#pragma once

#include <optional>
#include <string>
#include <vector>

#include "workspace.hpp"

namespace ocblas::bench {

/// An operand is a tensor inside one of a Workspace's arrays.
struct Operand {
  const char* name;
  size_t array;
  test::Format format;
  std::vector<int64_t> shape;
  /// Empty strides mean row-major.
  std::vector<int64_t> strides{};
  int64_t offset = 0;
  /// This is 2 if it is read and written, 0 if another operand has the same elements.
  int passes = 1;
  /// If this is not 0, it holds indices below this power of two, in a scattered order.
  int64_t indices_below = 0;
};

/// A Fusion is an expression and its arguments.
struct Fusion {
  std::string name;
  std::string source;
  std::vector<Operand> tensors;
  std::vector<ocblas_arg_t> scalars{};
  const char* cuda = nullptr;

  double gigabytes() const;
};

/// This is a Fusion that is ready to run on a Workspace.
class BoundFusion {
 public:
  BoundFusion(Workspace& space, const Fusion& fusion);
  BoundFusion(const BoundFusion&) = delete;
  BoundFusion& operator=(const BoundFusion&) = delete;
  ~BoundFusion() { ocblas_expr_destroy(expr_); }

  void run() const {
    check(ocblas_expr_run(handle_, expr_, static_cast<int>(args_.size()), args_.data()));
  }
  std::vector<ocblas_tensor_t>& tensors() { return tensors_; }

 private:
  ocblas_handle_t handle_;
  ocblas_expr_t expr_ = nullptr;
  std::vector<ocblas_tensor_t> tensors_;
  std::vector<ocblas_arg_t> args_;
};

/// Returns a fusion of four small tensors with two axes, for measuring the host's cost of a run.
Fusion small_fusion();

}  // namespace ocblas::bench
