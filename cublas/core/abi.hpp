#pragma once

#include <cstdint>

#include "ocblas/ocblas.h"

// The test against NVIDIA's headers defines this as nothing, so that both declarations can stand.
#ifndef OCBLAS_CUBLAS_EXPORT
#define OCBLAS_CUBLAS_EXPORT extern "C" [[gnu::visibility("default")]]
#endif

/// This file has the types of cuBLAS's interface. Its operations, fill modes, sides, diagonals and
/// pointer modes have the numbers of ocblas's own.
namespace ocblas::cublas {

using Stream = ocblas_stream_t;
using Operation = ocblas_operation_t;
using Fill = ocblas_fill_mode_t;
using Side = ocblas_side_mode_t;
using Diagonal = ocblas_diag_type_t;

enum class Status : int {
  success = 0,
  not_initialized = 1,
  alloc_failed = 3,
  invalid_value = 7,
  arch_mismatch = 8,
  mapping_error = 11,
  execution_failed = 13,
  internal_error = 14,
  not_supported = 15,
  license_error = 16,
};

enum class DataType : int {
  unset = -1,
  f32 = 0,
  f64 = 1,
  f16 = 2,
  i8 = 3,
  cf32 = 4,
  cf64 = 5,
  i32 = 10,
  bf16 = 14,
  e4m3 = 28,
  e5m2 = 29,
  e2m1 = 33,
};

enum class ComputeType : int {
  f16 = 64,
  f16_pedantic = 65,
  f32 = 68,
  f32_pedantic = 69,
  f64 = 70,
  f64_pedantic = 71,
  i32 = 72,
  i32_pedantic = 73,
  f32_by_f16 = 74,
  f32_by_bf16 = 75,
  f32_by_tf32 = 77,
  f32_emulated = 78,
  f64_emulated = 79,
};

template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real re;
  Real im;
};

struct StatusText {
  const char* name;
  const char* meaning;
};

constexpr StatusText text_of(Status status) {
  switch (status) {
    case Status::success: return {"CUBLAS_STATUS_SUCCESS", "success"};
    case Status::not_initialized:
      return {"CUBLAS_STATUS_NOT_INITIALIZED", "there is no live handle or no device"};
    case Status::alloc_failed: return {"CUBLAS_STATUS_ALLOC_FAILED", "memory has run out"};
    case Status::invalid_value: return {"CUBLAS_STATUS_INVALID_VALUE", "an argument is invalid"};
    case Status::arch_mismatch: return {"CUBLAS_STATUS_ARCH_MISMATCH", "the GPU is too old"};
    case Status::mapping_error: return {"CUBLAS_STATUS_MAPPING_ERROR", "a copy has failed"};
    case Status::execution_failed:
      return {"CUBLAS_STATUS_EXECUTION_FAILED", "the GPU could not run the work"};
    case Status::internal_error: return {"CUBLAS_STATUS_INTERNAL_ERROR", "the library has a fault"};
    case Status::not_supported:
      return {"CUBLAS_STATUS_NOT_SUPPORTED", "ocblas's drop-in does not support this"};
    case Status::license_error: return {"CUBLAS_STATUS_LICENSE_ERROR", "a licence is missing"};
  }
  return {"unrecognized status", "unrecognized status"};
}

}  // namespace ocblas::cublas
