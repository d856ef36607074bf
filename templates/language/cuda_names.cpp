#include "templates/language/cuda_names.hpp"

#include <set>

#include "templates/language/characters.hpp"

namespace ocblas::templates::language {
namespace {

/// Up to and with `end`, where a backslash hides the character after it.
size_t escaped_length(std::string_view text, char end) {
  size_t length = 1;
  while (length < text.size() && text[length] != end) {
    const std::string_view here = text.substr(length);
    length += here.starts_with("\\\r\n") ? 3U : here.starts_with('\\') ? 2U : 1U;
  }
  return length + 1;
}

/// Words, literals and single characters, without comments and preprocessor lines.
std::vector<std::string_view> tokens_of(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    size_t length = 1;
    if (text.starts_with("//") || text.starts_with('#')) {
      length = escaped_length(text, '\n');
    } else if (text.starts_with("/*")) {
      length = std::min(text.find("*/", 2), text.size()) + 2;
    } else if (text[0] > ' ') {
      const bool separates_digits =
          text[0] == '\'' && !tokens.empty() && is_digit(tokens.back()[0]);
      if (is_name_part(text[0])) length = name_length(text);
      if ((text[0] == '"' || text[0] == '\'') && !separates_digits)
        length = escaped_length(text, text[0]);
      tokens.push_back(text.substr(0, length));
    }
    text.remove_prefix(std::min(length, text.size()));
  }
  return tokens;
}

}  // namespace

// A declaration is a name and '(' outside all brackets, after the end of a type.
std::vector<std::string> functions_in(std::string_view cuda) {
  std::set<std::string> names;
  int depth = 0;
  std::string_view before_last;
  std::string_view last = ";";
  for (const std::string_view token : tokens_of(cuda)) {
    const bool after_type = !before_last.empty() && (is_name_part(before_last[0]) ||
                                                     before_last == ">" || before_last == ")");
    if (token == "(" && depth == 0 && after_type && is_name_part(last[0])) names.emplace(last);
    // What `extern "C" {` and `namespace {` hold is in view from outside.
    const bool is_open_to_view = depth == 0 && (last[0] == '"' || last == "namespace");
    if (token == "(" || (token == "{" && !is_open_to_view)) ++depth;
    if ((token == ")" || token == "}") && depth > 0) --depth;
    before_last = last;
    last = token;
  }
  return {names.begin(), names.end()};
}

}  // namespace ocblas::templates::language
