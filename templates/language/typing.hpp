#pragma once

#include <functional>

#include "templates/language/program.hpp"
#include "templates/language/promotion.hpp"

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

  Kind kind = Kind::none;
  DType dtype = DType::f32;  ///< of a tensor or a typed scalar
  VariableId view = 0;       ///< of a tensor: the first output on the same view, or else itself
  VariableId shape = 0;      ///< of an output: the first one of the same shape
};

/// Each of `sources` must broadcast to the shape of `output`. All are tensors.
struct ShapeRule {
  VariableId output;
  std::vector<VariableId> sources;
  Place place;
};

struct TypedProgram {
  /// Gives every output's last value from the values that the call starts with. Ports are nameless,
  /// and tagged with their VariableId; `extract` makes a kernel's graph of it.
  Graph graph;
  std::vector<Requirement> requirements;
  std::vector<ShapeRule> shape_rules;
};

/// The type that a user's function returns for arguments of these types.
using ResultOf = std::function<DType(const Syntax& call, std::span<const DType> arguments)>;

/// Refuses more than kMaxTensors.
void check_tensor_count(size_t count);

/// `bindings` has one entry for each variable. Throws LanguageError.
TypedProgram type_program(const Program& program, std::span<const Binding> bindings,
                          const ResultOf& result_of = {});

}  // namespace ocblas::templates::language
