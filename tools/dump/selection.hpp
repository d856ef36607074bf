#pragma once

#include <optional>
#include <string>
#include <vector>

#include "templates/elementwise/named.hpp"

namespace ocblas::dump {

/// The kernels that the command line asks for, as it spells them.
struct Selection {
  bool all = false;
  std::optional<std::string> op;
  std::optional<std::string> dtype;
  std::optional<std::string> to;
  std::optional<std::string> variant;
  std::string sm = "80";
};

/// At least one spec. Throws std::invalid_argument, listing the valid choices.
std::vector<templates::elementwise::NamedSpec> select_specs(const Selection& selection);

}  // namespace ocblas::dump
