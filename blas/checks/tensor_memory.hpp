#pragma once

#include "blas/checks/tensor.hpp"
#include "blas/runtime/handle.hpp"

/// This file checks the memory that a call's tensors occupy.
namespace ocblas::blas {

/// Checks that a kernel may access all the tensors' elements, and that an output shares none with
/// another tensor, unless that is the very same view. Throws Refusal.
void check_memory(const Call& call, std::span<const Tensor> tensors);

/// Checks that no output has an element twice, which does not depend on its address. check_memory
/// must run first.
void check_outputs_alone(std::span<const Tensor> tensors);

/// Checks that no tensor has a byte in the workspace. check_memory must run first.
void check_apart_from(const Workspace& workspace, std::span<const Tensor> tensors);

}  // namespace ocblas::blas
