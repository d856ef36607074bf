#pragma once

#include <functional>

#include "templates/language/binding.hpp"
#include "templates/language/promotion.hpp"

namespace ocblas::templates::language {

/// Each of `sources` must broadcast to the shape of `output`. All are tensors.
struct ShapeRule {
  VariableId output;
  std::vector<VariableId> sources;
  Place place;
};

struct TypedProgram {
  /// Gives every output's last value from the values that the call starts with. Ports are nameless,
  /// and tagged with their Storage; `extract` makes a kernel's graph of it.
  Graph graph;
  Conditions conditions;
  /// Of an elementwise program, which is typed once for all shapes.
  std::vector<ShapeRule> shape_rules;
  /// Such as the largest of no elements, each with the refusal for a call that needs it.
  std::vector<std::pair<NodeId, LanguageError>> refused{};
  /// By variable: the type of the value that was last assigned, before any store.
  std::vector<std::optional<DType>> value_dtypes{};
};

/// The type that a user's function returns for arguments of these types.
using ResultOf = std::function<DType(const Syntax& call, std::span<const DType> arguments)>;

/// Refuses more than kMaxTensors.
void check_tensor_count(size_t count);

/// `bindings` has one entry for each variable, and `sizes` serves only messages. Throws
/// LanguageError.
TypedProgram type_program(const Program& program, std::span<const Binding> bindings,
                          const Sizes& sizes = {}, const ResultOf& result_of = {},
                          ScalarRange range = ScalarRange::any);

}  // namespace ocblas::templates::language
