#pragma once

#include <optional>
#include <string>
#include <vector>

#include "expression.hpp"
#include "templates/elementwise/spec.hpp"
#include "templates/source/dialect.hpp"

namespace ocblas::dump {

/// The kernels that the command line asks for, as it spells them.
struct Selection {
  bool all = false;
  std::optional<std::string> op;
  ExpressionFlags expression;
  std::optional<std::string> dtype;
  std::optional<std::string> to;
  std::optional<std::string> variant;
  std::string sm = "80";
  std::string lang = "ptx";
};

/// One kernel to print.
struct Subject {
  const templates::source::Dialect* dialect;  ///< null for PTX
  std::string entry;
  std::string_view op;  ///< empty for an expression
  templates::DType dtype;
  templates::Graph graph;
  templates::elementwise::Spec spec;     ///< only PTX depends on it
  std::vector<std::string> variables{};  ///< an expression's names, by the ports' tags
};

/// At least one. Throws std::invalid_argument, listing the valid choices.
std::vector<Subject> select_subjects(const Selection& selection);

}  // namespace ocblas::dump
