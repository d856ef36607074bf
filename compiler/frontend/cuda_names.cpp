#include "compiler/frontend/cuda_names.hpp"

#include <set>
#include <span>
#include <utility>

#include "compiler/frontend/characters.hpp"

namespace ocblas::compiler {
namespace {

/// Returns the length up to and including `end`, or else up to the line's end. A backslash escapes
/// the character after it.
size_t escaped_length(std::string_view text, char end) {
  size_t length = 1;
  while (length < text.size() && text[length] != end && text[length] != '\n') {
    const std::string_view here = text.substr(length);
    length += here.starts_with("\\\r\n") ? 3U : here.starts_with('\\') ? 2U : 1U;
  }
  return length < text.size() && text[length] != '\n' ? length + 1 : length;
}

size_t token_length(std::string_view text, std::string_view previous) {
  if (is_name_part(text[0])) return name_length(text);
  const bool separates_digits = text[0] == '\'' && is_digit(previous[0]);
  if ((text[0] != '"' && text[0] != '\'') || separates_digits) return 1;
  return escaped_length(text, text[0]);
}

/// Returns the words, literals, single characters and line ends, and leaves out comments.
std::vector<std::string_view> tokens_of(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    size_t length = 1;
    if (text.starts_with("//")) {
      length = escaped_length(text, '\n');
    } else if (text.starts_with("/*")) {
      length = std::min(text.find("*/", 2), text.size()) + 2;
    } else if (text.starts_with('\\')) {
      length = text.starts_with("\\\r\n") ? 3 : 2;
    } else if (text[0] > ' ' || text[0] == '\n') {
      length = token_length(text, tokens.empty() ? " " : tokens.back());
      tokens.push_back(text.substr(0, length));
    }
    text.remove_prefix(std::min(length, text.size()));
  }
  return tokens;
}

/// A declaration is a name and '(' outside all brackets, after the end of a type.
class Scanner {
 public:
  void line(std::span<const std::string_view> tokens) {
    if (tokens.size() > 1 && tokens[0] == "#") return directive(tokens.subspan(1));
    if (std::ranges::any_of(conditions_, &Condition::is_off)) return;
    for (const std::string_view token : tokens) take(token);
  }

  std::set<std::string> names;

 private:
  /// Of all conditions only `#if 0` is understood. Each branch starts from the same depth.
  struct Condition {
    int depth;
    bool is_off;
  };

  void directive(std::span<const std::string_view> words) {
    if (words[0].starts_with("if"))
      conditions_.push_back({depth_, words.size() == 2 && words[1] == "0"});
    if (conditions_.empty()) return;
    if (words[0].starts_with("el")) {
      depth_ = conditions_.back().depth;
      conditions_.back().is_off = false;
    }
    if (words[0] == "endif") conditions_.pop_back();
  }

  void take(std::string_view token) {
    const bool is_after_type =
        is_name_part(before_last_[0]) || before_last_.find_first_of(">)&") == 0;
    if (token == "(" && depth_ == 0 && is_after_type && is_name_part(last_[0]))
      names.emplace(last_);
    // What `extern "C" {` and `namespace {` hold is in view from outside.
    const bool is_open_to_view = depth_ == 0 && (last_[0] == '"' || last_ == "namespace");
    if (token == "(" || (token == "{" && !is_open_to_view)) ++depth_;
    if ((token == ")" || token == "}") && depth_ > 0) --depth_;
    before_last_ = std::exchange(last_, token);
  }

  std::vector<Condition> conditions_;
  int depth_ = 0;
  std::string_view before_last_ = ";";
  std::string_view last_ = ";";
};

}  // namespace

std::vector<std::string> functions_in(std::string_view cuda) {
  const std::vector<std::string_view> tokens = tokens_of(cuda);
  Scanner scanner;
  for (auto start = tokens.begin(); start != tokens.end();) {
    const auto end = std::find(start, tokens.end(), "\n");
    scanner.line({start, end});
    start = end == tokens.end() ? end : end + 1;
  }
  return {scanner.names.begin(), scanner.names.end()};
}

}  // namespace ocblas::compiler
