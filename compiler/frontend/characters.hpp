#pragma once

#include <algorithm>
#include <string>
#include <string_view>

/// These functions do the work of <cctype> without the locale.
namespace ocblas::compiler {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr char lower_case(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }

constexpr bool is_name_part(char c) {
  return is_digit(c) || c == '_' || (lower_case(c) >= 'a' && lower_case(c) <= 'z');
}

/// Returns true for a continuation byte of UTF-8.
constexpr bool continues_character(char c) { return (c & 0xC0) == 0x80; }

inline std::string lower_case(std::string_view text) {
  std::string result;
  for (const char c : text) result.push_back(lower_case(c));
  return result;
}

/// Returns the length of the name that the text starts with.
inline size_t name_length(std::string_view text) {
  return static_cast<size_t>(std::ranges::find_if_not(text, is_name_part) - text.begin());
}

}  // namespace ocblas::compiler
