#pragma once

#include "blas/checks/error.hpp"
#include "blas/runtime/handle.hpp"

#define OCBLAS_UNWRAPPED(...) __VA_ARGS__

/// Defines the C function ocblas_`name`, whose parameters follow the handle. It gives `routine` the
/// call and then the bracketed `arguments`.
#define OCBLAS_ROUTINE(name, routine, arguments, ...)                                     \
  ocblas_status_t ocblas_##name(ocblas_handle_t handle, __VA_ARGS__) {                    \
    return guarded(__func__, [&] { routine(Call(handle), OCBLAS_UNWRAPPED arguments); }); \
  }
