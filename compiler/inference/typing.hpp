#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "compiler/geometry.hpp"
#include "compiler/inference/binding.hpp"
#include "compiler/inference/conditions.hpp"

/// This stage gives every value of a program its type and its shape, and so makes its graph.
namespace ocblas::compiler {

/// Each of `sources` must broadcast to the shape of `output`. All are tensors.
struct ShapeRule {
  VariableId output;
  std::vector<VariableId> sources;
  Place place;
};

/// The graph passes each take one of these and give a new one.
struct TypedGraph {
  /// It gives every output's last value from the values that the call starts with.
  Graph graph;
  Conditions conditions;
  /// An elementwise program is compiled once for all shapes, so each call checks these instead.
  std::vector<ShapeRule> shape_rules{};
  /// For each variable, this is the type of the value that was last assigned, before any store.
  std::vector<std::optional<DType>> value_dtypes{};
  /// These are the call's, followed by those of the views.
  std::vector<Binding> bindings{};
  Sizes sizes{};
  Geometry geometry{};
};

/// This gives the type that a user's function returns for arguments of these types.
using ResultOf = std::function<DType(const AstNode& call, std::span<const DType> arguments)>;

/// Refuses more than kMaxTensors.
void check_tensor_count(size_t count);

/// This is what inference is told of a call.
struct CallFacts {
  /// There is one for each variable.
  std::span<const Binding> bindings;
  const Sizes& sizes;
  /// Only views need this. Without it they take the tensors as row-major.
  const CallTensors* tensors = nullptr;
  ResultOf result_of{};
};

/// Throws ExpressionError.
TypedGraph infer(const Ast& ast, const CallFacts& call, ScalarRange range = ScalarRange::any);

struct ResultType {
  DType dtype;
  Shape shape;
  Geometry geometry;
};

/// Returns what an output needs, to hold the value last assigned to `name`. Every tensor's binding
/// must have its shape. Throws ExpressionError.
ResultType infer_result(const Ast& ast, const CallFacts& call, VariableId name);

/// Returns the shape of each statement's value, and adds their sizes. Throws ExpressionError.
std::vector<Shape> infer_shapes(const Ast& ast, std::span<const Binding> bindings, Sizes& sizes);

}  // namespace ocblas::compiler
