#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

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
};

/// This gives the type that a user's function returns for arguments of these types.
using ResultOf = std::function<DType(const AstNode& call, std::span<const DType> arguments)>;

/// Refuses more than kMaxTensors.
void check_tensor_count(size_t count);

/// `bindings` has one entry for each variable, and `sizes` serves only messages. Throws
/// ExpressionError.
TypedGraph infer(const Ast& ast, std::span<const Binding> bindings, const Sizes& sizes = {},
                 const ResultOf& result_of = {}, ScalarRange range = ScalarRange::any);

struct ResultType {
  DType dtype;
  Shape shape;
};

/// Returns what an output needs, to hold the value last assigned to `name`. Every tensor's binding
/// must have its shape. Throws ExpressionError.
ResultType infer_result(const Ast& ast, std::span<const Binding> bindings, const Sizes& sizes,
                        const ResultOf& result_of, VariableId name);

/// Returns the shape of the tensor that a port is bound to, with its inserted axes.
Shape shape_of(Storage storage, std::span<const Binding> bindings);

/// Returns the array node that reads this memory, and adds one if there is none.
Term array_at(Graph& graph, Storage storage, std::span<const Binding> bindings);

}  // namespace ocblas::compiler
