#pragma once

#include "blas/checks/tensor.hpp"
#include "blas/runtime/handle.hpp"

namespace ocblas::blas {

/// That a kernel may access all their elements, and that an output shares none with another
/// tensor, unless that is the very same view. Throws Refusal.
void check_memory(const Call& call, std::span<const Tensor> tensors);

/// That no output has an element twice, which holds at any address. check_memory comes first.
void check_outputs_alone(std::span<const Tensor> tensors);

/// That none has a byte in the workspace. check_memory comes first.
void check_apart_from(const Workspace& workspace, std::span<const Tensor> tensors);

}  // namespace ocblas::blas
