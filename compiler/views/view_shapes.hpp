#pragma once

#include <functional>

#include "compiler/inference/kept_axes.hpp"
#include "compiler/views/index_map.hpp"

/// This file infers the shape of each subscript, transpose, reshape and the rest of the views, and
/// refuses those that do not fit. It throws ExpressionError.
namespace ocblas::compiler {

/// This is an integer tensor in a subscript.
struct IndexTensor {
  AstNodeId node;
  /// It picks along this axis of the value.
  size_t axis;
};

struct ViewShape {
  Shaped shaped;
  /// The picks of index tensors lack their indices.
  std::optional<IndexMap> map{};
  std::vector<IndexTensor> indices{};
  /// This is the view's axis that the indices' last one becomes, or the axis of a concat or a
  /// cumsum.
  size_t axis = 0;
  /// These are the value of `x.shape[k]`, or the start and the step of an arange.
  std::vector<Term> terms{};
};

/// This gives a node's value as an i64, if it is an integer that the host knows.
using IntegerAt = std::function<std::optional<Term>(AstNodeId node)>;

/// This gives the type in memory of a node that is a tensor or a view of one.
using StoredTypeAt = std::function<std::optional<DType>(AstNodeId node)>;

/// `earlier` has the shapes of the statement's nodes before this one.
ViewShape shape_of_view(const Statement& statement, const AstNode& node,
                        std::span<const Shaped> earlier, const IntegerAt& integer_at,
                        const StoredTypeAt& stored_type_at, SizeTerms& terms);

}  // namespace ocblas::compiler
