#pragma once

#include <string>
#include <string_view>
#include <vector>

/// This is the tests' own form of an expression's text.
namespace ocblas::test {

/// A Tree is an operator or function with its operands, or else a name, a literal or "axis=k".
struct Tree {
  std::string word;
  std::vector<Tree> operands{};
};

struct Statement {
  std::string target;
  Tree value;
};

/// Prints the statements with no more brackets than Python needs.
std::string text_of(const std::vector<Statement>& statements);

/// Parses correct text whose statements use `=` and are separated by `;`, and whose numbers have no
/// exponent.
std::vector<Statement> statements_of(std::string_view text);

}  // namespace ocblas::test
