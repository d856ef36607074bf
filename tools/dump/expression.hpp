#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/inference/typing.hpp"

namespace ocblas::dump {

/// These flags give an expression and the roles of its names, as the command line spells them.
struct ExpressionFlags {
  std::optional<std::string> text;
  std::optional<std::string> file;
  /// Each is a NAME.
  std::vector<std::string> scalars;
  /// Each is NAME=TYPE.
  std::vector<std::string> arrays;
  /// Each is SHAPE or NAME=SHAPE.
  std::vector<std::string> shapes;
  /// Each is a NAME.
  std::vector<std::string> column_major{};

  bool is_given() const { return text || file; }
};

struct Expression {
  const std::string& name_of(size_t variable) const { return ast.variables[variable].name; }

  compiler::Ast ast;
  /// These have shapes only if the library's would, which is with a reduction or a product.
  std::vector<compiler::Binding> bindings;
  graph::Sizes sizes{};
  /// These two are indexed by variable.
  std::vector<graph::Shape> shapes{};
  std::vector<bool> is_column_major{};
};

/// Names are arrays of `dtype` unless the flags say otherwise. Throws for bad input.
Expression read_expression(const ExpressionFlags& flags, graph::DType dtype);

std::vector<std::string> names_of(const compiler::Ast& ast);

}  // namespace ocblas::dump
