#pragma once

#include <optional>
#include <string>
#include <vector>

#include "templates/language/typing.hpp"

namespace ocblas::dump {

/// An expression and the roles of its names, as the command line spells them.
struct ExpressionFlags {
  std::optional<std::string> text;
  std::optional<std::string> file;
  std::vector<std::string> scalars;         ///< NAME
  std::vector<std::string> arrays;          ///< NAME=TYPE
  std::vector<std::string> shapes;          ///< SHAPE or NAME=SHAPE
  std::vector<std::string> column_major{};  ///< NAME

  bool is_given() const { return text || file; }
};

struct Expression {
  bool is_elementwise;
  std::vector<std::string> variables;  ///< the user's names
  std::vector<templates::language::Binding> bindings;
  templates::language::Sizes sizes{};   ///< unless it is elementwise
  std::vector<bool> is_column_major{};  ///< by variable
  templates::language::TypedProgram typed{};
};

/// Names are arrays of `dtype` unless the flags say otherwise. Throws for bad input.
Expression read_expression(const ExpressionFlags& flags, templates::DType dtype);

}  // namespace ocblas::dump
