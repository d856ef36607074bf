#pragma once

#include <string>
#include <string_view>
#include <vector>

/// The tests' own form of an expression's text.
namespace ocblas::test {

/// An operator or function with its operands, or else a name, a literal or "axis=k".
struct Tree {
  std::string word;
  std::vector<Tree> operands{};
};

struct Statement {
  std::string target;
  Tree value;
};

/// With no more brackets than Python needs.
std::string text_of(const std::vector<Statement>& statements);

/// Of correct text whose statements use `=` and are parted by `;`, and whose numbers have no
/// exponent.
std::vector<Statement> statements_of(std::string_view text);

}  // namespace ocblas::test
