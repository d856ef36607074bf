#pragma once

#include <optional>
#include <string>
#include <vector>

#include "templates/graph.hpp"

namespace ocblas::dump {

/// An expression and the roles of its names, as the command line spells them.
struct ExpressionFlags {
  std::optional<std::string> text;
  std::optional<std::string> file;
  std::vector<std::string> scalars;  ///< NAME
  std::vector<std::string> arrays;   ///< NAME=TYPE

  bool is_given() const { return text || file; }
};

struct Expression {
  templates::Graph graph;
  std::vector<std::string> variables;  ///< the user's names, by the ports' tags
};

/// Names are arrays of `dtype` unless the flags say otherwise. Throws for bad input.
Expression read_expression(const ExpressionFlags& flags, templates::DType dtype);

}  // namespace ocblas::dump
