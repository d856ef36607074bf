#pragma once

#include <initializer_list>

#include "blas/routines/scalars.hpp"
#include "graph/operations.hpp"
#include "ocblas/ocblas.h"

/// This file runs the named elementwise operations on contiguous arrays.
namespace ocblas::blas {

struct ElementwiseArguments {
  ocblas_dtype_t dtype;
  ocblas_dtype_t result;
  int64_t n;
  std::initializer_list<Scalar> scalars;
  std::initializer_list<const void*> inputs;
  void* out;
};

/// Checks, plans and launches a named operation. A warm call allocates nothing.
ocblas_status_t run_elementwise(const char* function, ocblas_handle_t handle,
                                const graph::Operation& operation,
                                const ElementwiseArguments& arguments) noexcept;

}  // namespace ocblas::blas
