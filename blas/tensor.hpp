#pragma once

#include <span>

#include "ocblas/ocblas.h"
#include "templates/language/program.hpp"
#include "templates/view.hpp"

/// A caller's tensors and their shapes. Faults throw Refusal.
namespace ocblas::blas {

namespace language = templates::language;

struct Tensor {
  /// More than any memory, and little enough that sums of offsets cannot overflow.
  static constexpr uint64_t kMaxSpanBytes = uint64_t{1} << 60;

  /// Checks its type, rank and sizes. A call fills its tensors in place, which spares a copy.
  void read(const language::Variable& its_variable, const ocblas_tensor_t& description);

  const std::string& name() const { return variable->name; }

  const language::Variable* variable;
  const ocblas_tensor_t* given;
  bool is_output;
  bool is_empty;
  // The bytes that it reaches below `data` and from there on, unless it spans too many.
  bool is_too_wide;
  uint64_t before;
  uint64_t after;
  templates::View view;
};

/// One of `sources` does not broadcast to the output of the statement at `line`.
[[noreturn]] void refuse_shapes(const Tensor& output, std::span<const Tensor* const> sources,
                                int line);

}  // namespace ocblas::blas
