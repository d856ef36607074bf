#pragma once

#include <optional>
#include <string>
#include <vector>

#include "templates/family.hpp"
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
  graph::DType dtype{};
  std::vector<int64_t> shape{};
  std::vector<int64_t> strides{};
  ptxgen::TensorMap map{};
};

/// How to launch a kernel that was planned for given shapes.
struct LaunchInfo {
  size_t number;  ///< from 1
  size_t total;
  int64_t blocks;
  size_t scratch_bytes;  ///< for all of the expression's launches
  std::vector<Argument> arguments;
};

/// One kernel to print.
struct Subject {
  ptxgen::Kernel kernel() const { return family->emit(entry, graph, spec); }

  const templates::source::Dialect* dialect;  ///< null for PTX
  std::string entry;
  std::string_view op;  ///< empty for an expression
  graph::DType dtype;
  graph::Graph graph;
  /// Only PTX depends on these three.
  const templates::Family* family;
  templates::AnySpec spec;
  int sm;
  std::vector<std::string> variables{};  ///< an elementwise expression's names, by variable
  std::optional<LaunchInfo> launch{};    ///< nothing for a kernel that takes any n
};

}  // namespace ocblas::dump
