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
  };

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
  std::optional<int64_t> axis{};
  std::optional<bool> keepdims{};
  /// A cast gives this type.
  DType dtype = DType::f32;
  /// A user_call calls this function.
  std::string function{};
};

struct Statement {
  VariableId target;
  Place place;

  /// The last node is the statement's value.
  std::vector<AstNode> nodes;
  /// This is true if a later statement reads the value under this name.
  bool is_read = false;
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
  /// This is true if the text has no reduction and no product.
  bool is_elementwise = true;
};

/// A user's function hides a built-in one of the same name. If there is a `result_name`, the last
/// statement may be a bare value, which is assigned to it. Throws ExpressionError.
Ast parse(std::string_view source, std::span<const std::string> user_functions = {},
          std::string_view result_name = {});

}  // namespace ocblas::compiler
