#pragma once

#include <optional>
#include <string>
#include <vector>

#include "templates/language/steps.hpp"
#include "templates/source/dialect.hpp"

namespace ocblas::dump {

/// What to pass for one parameter.
struct Argument {
  enum class Role : uint8_t { fixed, scalar, input, output, scratch, tickets, tensor_map };

  Role role;
  /// A fixed value, an offset into scratch, the tickets' bytes, or the place of the argument that
  /// has a map's address.
  uint64_t number = 0;
  std::string variable{};
  templates::DType dtype{};
  std::vector<int64_t> shape{};
  std::vector<int64_t> strides{};
  ptxgen::TensorMap map{};
};

/// How to launch a kernel that was planned for given shapes.
struct Launch {
  size_t number;  ///< from 1
  size_t total;
  int64_t blocks;
  size_t scratch_bytes;  ///< for all of the expression's launches
  std::vector<Argument> arguments;
};

/// One kernel to print.
struct Subject {
  ptxgen::Kernel kernel() const;
  int sm() const;
  /// An elementwise kernel's variant, a reduction's form, or a product's core.
  std::string_view variant() const;

  const templates::source::Dialect* dialect;  ///< null for PTX
  std::string entry;
  std::string_view op;  ///< empty for an expression
  templates::DType dtype;
  templates::Graph graph;
  templates::language::StepSpec spec;    ///< only PTX depends on it
  std::vector<std::string> variables{};  ///< an elementwise expression's names, by the ports' tags
  std::optional<Launch> launch{};        ///< nothing for a kernel that takes any n
};

}  // namespace ocblas::dump
