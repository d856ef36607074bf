#pragma once

#include <exception>
#include <span>

#include "framework.hpp"

/// This file takes a call's scratch from its framework's allocator.
namespace ocblas::python {

/// It is made and dropped with the GIL held.
class FrameworkScratch {
 public:
  /// The scratch is allocated beside `like`. If that is null, it is the library's own.
  explicit FrameworkScratch(const Operand* like) : like_(like) {}

  /// Runs an expression, without the GIL. Throws the allocator's own error if that failed.
  void run(ocblas_handle_t handle, ocblas_expr_t expr, std::span<const ocblas_arg_t> args);

 private:
  static void* allocate(void* context, size_t bytes) noexcept;

  const Operand* like_;
  ocblas_handle_t handle_ = nullptr;
  nb::object memory_;
  std::exception_ptr failure_;
};

}  // namespace ocblas::python
