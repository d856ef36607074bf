#pragma once

#include <string>
#include <vector>

#include "templates/common/vocabulary.hpp"
#include "templates/source/dialect.hpp"

namespace ocblas::templates::source {

struct Kernel {
  std::string text;
  std::vector<Parameter> parameters;       ///< n, the scalars, the inputs and the outputs
  std::vector<std::string_view> features;  ///< optional ones that the device must have
};

/// Throws std::invalid_argument, naming the type, if the language has no arrays of it.
void check_type(const Dialect& dialect, DType dtype);

/// A kernel whose threads stride over contiguous arrays, so that any grid will do. Throws
/// std::invalid_argument for what the language cannot express.
Kernel print_kernel(const Dialect& dialect, std::string_view entry, const Graph& graph);

}  // namespace ocblas::templates::source
