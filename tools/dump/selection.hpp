#pragma once

#include <optional>
#include <string>
#include <vector>

#include "expression.hpp"
#include "subject.hpp"

namespace ocblas::dump {

/// A selection is the kernels that the command line asks for, as it spells them.
struct Selection {
  templates::Math math() const {
    return tf32 ? templates::Math::tf32 : fma ? templates::Math::fma : templates::Math::accurate;
  }

  bool all = false;
  bool tf32 = false;
  bool fma = false;
  std::optional<std::string> op;
  ExpressionFlags expression;
  std::optional<std::string> dtype;
  std::optional<std::string> to;
  std::optional<std::string> variant;
  std::string sm = "80";
  std::string lang = "ptx";
};

/// Returns at least one kernel, and an expression's kernels in launch order. Throws
/// std::invalid_argument, with a list of the valid choices.
std::vector<Subject> select_subjects(const Selection& selection);

/// Returns the text of --stages. Throws std::invalid_argument.
std::string stages_of(const Selection& selection);

}  // namespace ocblas::dump
