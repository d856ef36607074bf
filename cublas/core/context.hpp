#pragma once

#include "cublas/core/abi.hpp"
#include "cublas/core/emulation.hpp"

namespace ocblas::cublas {

/// A handle of cuBLAS points to one of these, and so does one of Lt, since programs cast the first
/// to the second. The setters only store, because PyTorch calls three before every product.
struct Context {
  static Context* create();
  static void destroy(Context* context);
  /// Refuses a handle that is null, destroyed or another library's.
  static Context& live(Context* context);
  /// Returns the one that serves functions without a handle in the current CUDA context. It is
  /// never destroyed, so kernels and graphs outlive the program's handles, as they do in cuBLAS.
  static Context& shared();

  uint64_t mark = 0;
  ocblas_handle_t handle = nullptr;
  ocblas_settings_t settings{};
  /// This is cuBLAS's own number, with its flags.
  int math_mode = 0;
  Emulation emulation;
  /// These two cannot make a result wrong, so they are only kept for their getters.
  int atomics = 0;
  int multiprocessors = 0;
};

}  // namespace ocblas::cublas
