#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/frontend/place.hpp"
#include "graph/operations.hpp"

/// The expression language; docs/expressions.md defines it.
namespace ocblas::compiler {

inline constexpr size_t kMaxSourceBytes = 64 * 1024;
inline constexpr size_t kMaxNodes = 4096;  ///< operations and distinct names
inline constexpr int kMaxNesting = 200;
inline constexpr size_t kMaxTensors = 32;

using AstNodeId = uint32_t;
using VariableId = uint16_t;

struct Reduction;

struct AstNode {
  enum class Kind : uint8_t {
    real,
    integer,
    truth,  ///< `True` or `False`
    variable,
    operation,
    comparison,  ///< an operation too, but its result stays a bool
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
  std::vector<AstNodeId> operands{};  ///< earlier nodes of its statement
  double real = 0;                    ///< of an integer too
  int64_t whole = 0;                  ///< modulo 2^64
  VariableId variable = 0;
  const Operation* operation = nullptr;
  const Reduction* reduction = nullptr;
  std::optional<int64_t> axis{};
  std::optional<bool> keepdims{};
  DType dtype = DType::f32;  ///< what a cast gives
  std::string function{};    ///< what a user_call calls
};

struct Statement {
  VariableId target;
  Place place;

  std::vector<AstNode> nodes;  ///< the last is its value
  bool is_read = false;        ///< by a later statement, under this name
};

struct Variable {
  std::string name;
  std::optional<Place> first_read{};  ///< if that comes before any assignment
  bool is_assigned = false;
};

/// Parsed text. It knows nothing of types or shapes, which come with the arguments.
struct Ast {
  std::vector<Variable> variables;  ///< in order of appearance
  std::vector<Statement> statements;
  bool is_elementwise = true;  ///< it has no reduction and no product
};

/// A user's function hides a built-in one of the same name. Throws LanguageError.
Ast parse(std::string_view source, std::span<const std::string> user_functions = {});

}  // namespace ocblas::compiler
