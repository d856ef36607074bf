#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/frontend/place.hpp"
#include "graph/operations.hpp"

/// This file has the syntax tree of the expression language, which docs/expressions.md defines.
namespace ocblas::compiler {

inline constexpr size_t kMaxSourceBytes = 64 * 1024;
/// Operations and distinct names count as nodes.
inline constexpr size_t kMaxNodes = 4096;
inline constexpr int kMaxNesting = 200;
inline constexpr size_t kMaxTensors = 32;

using AstNodeId = uint32_t;
using VariableId = uint16_t;

struct Reduction;

/// This is what stands between two commas of a subscript.
struct SubscriptItem {
  enum class Kind : uint8_t { index, slice, new_axis, ellipsis };

  Kind kind;
  Place place;
  /// These are an index, or a slice's start, stop and step.
  std::array<std::optional<AstNodeId>, 3> parts{};
};

struct AstNode {
  enum class Kind : uint8_t {
    real,
    /// This is a literal such as `2j`.
    imaginary,
    integer,
    /// This is `True` or `False`.
    truth,
    variable,
    operation,
    /// This is an operation too, but its result stays a bool.
    comparison,
    power,
    product,
    logical_and,
    logical_or,
    logical_not,
    cast,
    reduction,
    user_call,
    uniform,
    /// The rest count as views, since their shapes depend on more than their operands' shapes.
    subscript,
    transpose,
    reshape,
    concat,
    arange,
    /// This is `x.view(dtype)`.
    retype,
    cumsum,
    topk,
    argtopk,
    /// This is `x.shape[k]`.
    size,
  };

  bool is_view() const { return kind >= Kind::subscript; }

  Kind kind;
  Place place;
  /// These are earlier nodes of the same statement.
  std::vector<AstNodeId> operands{};
  /// Integer and imaginary literals set this too.
  double real = 0;
  /// This is the integer modulo 2^64.
  int64_t whole = 0;
  VariableId variable = 0;
  const Operation* operation = nullptr;
  const Reduction* reduction = nullptr;
  /// These are given with `axis=`.
  std::optional<std::vector<int64_t>> axes{};
  std::optional<bool> keepdims{};
  /// A cast or a retype gives this type.
  DType dtype = DType::f32;
  /// A user_call calls this function.
  std::string function{};
  /// A subscript's operands are its value, and then the parts of these.
  std::vector<SubscriptItem> items{};
};

struct Statement {
  VariableId target;
  Place place;

  /// The last node is the statement's value.
  std::vector<AstNode> nodes;
  /// This is true if a later statement reads the value under this name.
  bool is_read = false;
  /// The statement assigns only to this node, which is a subscript of its target.
  std::optional<AstNodeId> subscript{};
  /// This is true of `+=` and its like.
  bool is_update = false;
};

struct Variable {
  std::string name;
  /// This is set only if the read comes before any assignment.
  std::optional<Place> first_read{};
  bool is_assigned = false;
};

/// This is the parsed text. It knows nothing of types or shapes, which come with the arguments.
struct Ast {
  /// The variables are in order of appearance.
  std::vector<Variable> variables;
  std::vector<Statement> statements;
  /// This is true if the text has no reduction, product, view or random number.
  bool is_elementwise = true;
  bool has_views = false;
};

/// A user's function hides a built-in one of the same name. If there is a `result_name`, the last
/// statement may be a bare value, which is assigned to it. Throws ExpressionError.
Ast parse(std::string_view source, std::span<const std::string> user_functions = {},
          std::string_view result_name = {});

}  // namespace ocblas::compiler
