#pragma once

#include <span>

#include "compiler/frontend/ast.hpp"
#include "graph/view.hpp"
#include "ocblas/ocblas.h"
#include "templates/common/elements.hpp"

/// This file checks a caller's tensors and their shapes. A failed check throws Refusal.
namespace ocblas::blas {

struct Tensor {
  /// This is more than any memory, and little enough that sums of offsets cannot overflow.
  static constexpr uint64_t kMaxSpanBytes = uint64_t{1} << 60;

  /// Checks the description's type, rank and sizes.
  Tensor(const compiler::Variable& its_variable, const ocblas_tensor_t& description);

  /// Adopts another description and returns true, if that differs only in its buffer and its
  /// address has moved by a multiple of 16 bytes.
  bool move_to(const ocblas_tensor_t& description) {
    const auto address = reinterpret_cast<uintptr_t>(description.data);
    if (description.rank != given_rank || description.dtype != static_cast<int32_t>(view.dtype) ||
        (address ^ view.address) % templates::kVectorBytes != 0) {
      return false;
    }
    for (size_t axis = 0, place = static_cast<size_t>(given_rank); place-- > 0; ++axis) {
      const int64_t size = description.shape[place];
      if (size != view.sizes[axis] ||
          (size != 1 && description.strides[place] != view.strides[axis]))
        return false;
    }
    view.address = address;
    given = &description;
    return true;
  }

  const std::string& name() const { return variable->name; }

  const compiler::Variable* variable;
  /// This pointer is valid only during the call.
  const ocblas_tensor_t* given;
  int32_t given_rank;
  bool is_output;
  bool is_empty = false;
  // Unless the tensor is too wide, it spans `before` bytes below its address and `after` from there
  // on.
  bool is_too_wide = false;
  uint64_t before;
  uint64_t after;
  graph::View view;
};

/// Reports that one of `sources` does not broadcast to the output of the statement at `line`.
[[noreturn]] void refuse_shapes(const Tensor& output, std::span<const Tensor* const> sources,
                                int line);

}  // namespace ocblas::blas
