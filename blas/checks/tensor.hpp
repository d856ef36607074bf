#pragma once

#include <span>

#include "compiler/frontend/ast.hpp"
#include "graph/view.hpp"
#include "ocblas/ocblas.h"
#include "templates/common/elements.hpp"

/// A caller's tensors and their shapes. Faults throw Refusal.
namespace ocblas::blas {

struct Tensor {
  /// More than any memory, and little enough that sums of offsets cannot overflow.
  static constexpr uint64_t kMaxSpanBytes = uint64_t{1} << 60;

  /// Checks its type, rank and sizes.
  Tensor(const compiler::Variable& its_variable, const ocblas_tensor_t& description);

  /// Takes another description, if that differs only in its buffer and by whole 16-byte steps.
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
  const ocblas_tensor_t* given;  ///< good only during the call
  int32_t given_rank;
  bool is_output;
  bool is_empty = false;
  // The bytes that it reaches below `data` and from there on, unless it spans too many.
  bool is_too_wide = false;
  uint64_t before;
  uint64_t after;
  graph::View view;
};

/// One of `sources` does not broadcast to the output of the statement at `line`.
[[noreturn]] void refuse_shapes(const Tensor& output, std::span<const Tensor* const> sources,
                                int line);

}  // namespace ocblas::blas
