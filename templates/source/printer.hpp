#pragma once

#include <string>
#include <vector>

#include "templates/common/vocabulary.hpp"
#include "templates/source/dialect.hpp"

namespace ocblas::templates::source {

/// This is a kernel printed in a dialect, with what a caller needs to launch it.
struct Kernel {
  std::string text;
  /// These are n, the scalars, the inputs and the outputs.
  std::vector<Parameter> parameters;
  /// The device must have these optional features.
  std::vector<std::string_view> features;
};

/// Throws std::invalid_argument, naming the type, if the language has no arrays of it.
void check_type(const Dialect& dialect, DType dtype);

/// Prints a kernel whose threads stride over contiguous arrays, so that any grid will do. Throws
/// std::invalid_argument for what the language cannot express.
Kernel print_kernel(const Dialect& dialect, std::string_view entry, const Graph& graph);

}  // namespace ocblas::templates::source
