#pragma once

#include "compiler/frontend/ast.hpp"
#include "graph/shape.hpp"

namespace ocblas::compiler {

/// A binding says what a variable stands for in one call.
struct Binding {
  enum class Kind : uint8_t {
    /// The variable is a temporary.
    none,
    tensor,
    real,
    integer,
    /// The imaginary part is a second scalar, whose number is the variable's plus their count.
    complex,
    /// The scalar is passed to the kernel as it is. This serves kernels that run without the
    /// library.
    typed_scalar,
    /// The compiler adds these after the variables, for its views and buffers.
    derived,
  };

  bool is_tensor() const { return kind == Kind::tensor; }

  Kind kind = Kind::none;
  /// Only a tensor or a typed scalar has a type.
  DType dtype = DType::f32;
  /// For a tensor, this is the first output on the same view, or else the tensor itself. A derived
  /// tensor has that of the tensor that it is a part of.
  VariableId view = 0;
  /// For an output, this is the first output of the same shape.
  VariableId peer = 0;
  /// A tensor has its shape here, unless the program is elementwise.
  Shape shape{};
};

}  // namespace ocblas::compiler
