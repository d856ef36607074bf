#pragma once

#include <optional>
#include <string>
#include <vector>

#include "templates/family.hpp"
#include "templates/source/dialect.hpp"

/// These types describe a kernel to print, and how to launch it.
namespace ocblas::dump {

/// This says what to pass for one parameter.
struct Argument {
  enum class Role : uint8_t { fixed, scalar, input, output, scratch, tickets, tensor_map, report };

  Role role;
  /// This is a fixed value, an offset in bytes, the tickets' bytes, or the index of the
  /// argument that has a tensor map's address.
  uint64_t number = 0;
  std::string variable{};
  graph::DType dtype{};
  std::vector<int64_t> shape{};
  std::vector<int64_t> strides{};
  ptxgen::TensorMap map{};
};

/// This says how to launch a kernel that was planned for given shapes.
struct LaunchInfo {
  /// Launches are numbered from 1.
  size_t number;
  size_t total;
  int64_t blocks;
  /// This covers all of the expression's launches.
  size_t scratch_bytes;
  std::vector<Argument> arguments;
};

/// A subject is one kernel to print.
struct Subject {
  ptxgen::Kernel kernel() const { return family->emit(entry, graph, spec); }

  /// This is null for PTX.
  const templates::source::Dialect* dialect;
  std::string entry;
  /// This is empty for an expression.
  std::string_view op;
  graph::DType dtype;
  graph::Graph graph;
  /// Only PTX depends on these three.
  const templates::Family* family;
  templates::AnySpec spec;
  int sm;
  /// These are an elementwise expression's names, indexed by variable.
  std::vector<std::string> variables{};
  /// This is empty for a kernel that takes any n.
  std::optional<LaunchInfo> launch{};
};

}  // namespace ocblas::dump
