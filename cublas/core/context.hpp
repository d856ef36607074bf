#pragma once

#include "cublas/core/abi.hpp"

namespace ocblas::cublas {

/// These cannot make a result wrong, so they are only kept for their getters.
struct Hints {
  int atomics = 0;
  int multiprocessors = 0;
  int emulation_strategy = 0;
  int special_values = 0xFFFF;
  int mantissa_control = 0;
  int max_mantissa_bits = 0;
  int mantissa_bit_offset = 0;
};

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
  /// This may point to device memory that is told how many bits an emulation kept.
  int* mantissa_bits = nullptr;
  Hints hints;
};

}  // namespace ocblas::cublas
