#pragma once

#include "templates/language/program.hpp"
#include "templates/language/shape.hpp"

namespace ocblas::templates::language {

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

/// The memory that a graph's array or output stands for. A plain tensor's tag is its variable.
struct Storage {
  static Storage from_tag(uint32_t tag) {
    return {static_cast<VariableId>(tag), static_cast<AxisSet>(tag >> 16), tag >> 24 != 0};
  }
  uint32_t tag() const { return id | uint32_t{inserted} << 16 | (is_temporary ? 1U : 0U) << 24; }

  VariableId id;         ///< a variable, or the number of a temporary
  AxisSet inserted = 0;  ///< the reduced axes that the tensor leaves out
  bool is_temporary = false;
};

}  // namespace ocblas::templates::language
