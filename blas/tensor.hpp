#pragma once

#include <span>

#include "ocblas/ocblas.h"
#include "templates/view.hpp"

/// A caller's tensors and their shapes. Faults throw Refusal.
namespace ocblas::blas {

struct Tensor {
  const char* name;
  const ocblas_tensor_t* given;
  bool is_output;
  templates::View view;
};

/// Checks its type, rank and sizes.
templates::View view_of(const char* name, const ocblas_tensor_t& given);

/// One of `sources` does not broadcast to the output of the statement at `line`.
[[noreturn]] void refuse_shapes(const Tensor& output, std::span<const Tensor* const> sources,
                                int line);

}  // namespace ocblas::blas
