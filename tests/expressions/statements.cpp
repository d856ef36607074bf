#include "expressions/statements.hpp"

#include <cctype>
#include <map>
#include <sstream>
#include <utility>

namespace ocblas::test {
namespace {

constexpr int kComparison = 3;
constexpr int kSign = 6;
constexpr int kPower = 7;
constexpr int kAtom = 8;

int precedence_of(const Tree& tree) {
  static const std::map<std::string, int> operators{
      {"or", 0}, {"and", 1}, {"not", 2}, {"<", 3}, {"<=", 3}, {">", 3}, {">=", 3},     {"==", 3},
      {"!=", 3}, {"+", 4},   {"-", 4},   {"*", 5}, {"/", 5},  {"@", 5}, {"**", kPower}};
  if (tree.word == "-" && tree.operands.size() == 1) return kSign;
  return operators.contains(tree.word) ? operators.at(tree.word) : kAtom;
}

void print(std::ostream& out, const Tree& tree, int weakest) {
  const int own = precedence_of(tree);
  const std::vector<Tree>& operands = tree.operands;
  if (own < weakest) {
    print(out << '(', tree, 0);
    out << ')';
  } else if (own == kAtom) {
    out << tree.word;
    for (const Tree& operand : operands)
      print(out << (&operand == &operands[0] ? "(" : ", "), operand, 0);
    out << (operands.empty() ? "" : ")");
  } else if (operands.size() == 1) {
    print(out << tree.word << (own == kSign ? "" : " "), operands[0], own);
  } else {
    print(out, operands[0], own == kComparison || own == kPower ? own + 1 : own);
    print(out << ' ' << tree.word << ' ', operands[1], own + 1);
  }
}

class Reader {
 public:
  explicit Reader(std::string_view text) : rest_(text) { take(); }

  std::vector<Statement> statements() {
    std::vector<Statement> all;
    while (!next_.empty()) {
      std::string target = take();
      take();
      all.push_back({std::move(target), tree(0)});
      take();
    }
    return all;
  }

 private:
  static bool is_in_word(char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; }

  std::string take() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    size_t size =
        rest_.starts_with("axis=") || rest_.starts_with("keepdims=") ? rest_.find('=') + 2 : 0;
    while (size < rest_.size() && is_in_word(rest_[size])) ++size;
    if (size == 0 && !rest_.empty()) {
      size = rest_.size() > 1 && precedence_of({std::string(rest_.substr(0, 2))}) != kAtom ? 2 : 1;
    }
    std::string taken = std::exchange(next_, rest_.substr(0, size));
    rest_.remove_prefix(size);
    return taken;
  }

  Tree operand() {
    Tree made{take()};
    if (made.word == "-") return {"-", {tree(kSign)}};
    if (made.word == "(") {
      made = tree(0);
      take();
    } else if (next_ == "(") {
      while (take() != ")") made.operands.push_back(tree(0));
    }
    return made;
  }

  Tree tree(int weakest) {
    Tree left = operand();
    while (true) {
      const int own = precedence_of({next_});
      if (own == kAtom || own < weakest) return left;
      left = Tree{take(), {left, tree(own + 1)}};
    }
  }

  std::string_view rest_;
  std::string next_;
};

}  // namespace

std::string text_of(const std::vector<Statement>& statements) {
  std::ostringstream out;
  for (const Statement& statement : statements) {
    print(out << statement.target << " = ", statement.value, 0);
    out << '\n';
  }
  return out.str();
}

std::vector<Statement> statements_of(std::string_view text) { return Reader(text).statements(); }

}  // namespace ocblas::test
