#pragma once

#include "compiler/frontend/ast.hpp"
#include "graph/shape.hpp"

namespace ocblas::compiler {

/// What a variable stands for in one call.
struct Binding {
  enum class Kind : uint8_t {
    none,  ///< a temporary
    tensor,
    real,
    integer,
    typed_scalar,  ///< passed to the kernel as it is; for kernels that run without the library
  };

  bool is_tensor() const { return kind == Kind::tensor; }

  Kind kind = Kind::none;
  DType dtype = DType::f32;  ///< of a tensor or a typed scalar
  VariableId view = 0;       ///< of a tensor: the first output on the same view, or else itself
  VariableId peer = 0;       ///< of an output: the first one of the same shape
  Shape shape{};             ///< of a tensor, unless the program is elementwise
};

}  // namespace ocblas::compiler
