#pragma once

#include <string>
#include <string_view>

#include "graph/error.hpp"
#include "graph/graph.hpp"
#include "ptxgen/text.hpp"

/// This file reports errors at a place in an expression's text.
namespace ocblas::compiler {

// The compiler works on graphs, types and shapes throughout, so their names go unqualified here.
using namespace graph;
// This hides the public API's Graph, which is a CUDA graph.
using graph::Graph;

/// Lines and columns count from 1. A column is a character, not a byte.
struct Place {
  int line;
  int column;
};

inline std::string at(Place place, std::string_view message) {
  return format_text("line {}, column {}: {}", place.line, place.column, message);
}

[[noreturn]] inline void fail(Place place, std::string_view message,
                              ExpressionError::Kind kind = ExpressionError::Kind::invalid) {
  throw ExpressionError(kind, at(place, message));
}

/// Puts a user's word in quotes, cut short so that the rest of the message stays in view.
inline std::string quoted(std::string_view word) {
  constexpr size_t kLongest = 80;
  return format_text("'{}{}'", word.substr(0, kLongest), word.size() > kLongest ? "..." : "");
}

}  // namespace ocblas::compiler
