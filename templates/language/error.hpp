#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "ptxgen/text.hpp"

namespace ocblas::templates::language {

/// Both count from 1. A column is a character, not a byte.
struct Place {
  int line;
  int column;
};

/// A fault in an expression's text, or in what is bound to its names.
class LanguageError : public std::runtime_error {
 public:
  enum class Kind : uint8_t { invalid, too_large, not_supported, overlap };

  LanguageError(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

inline std::string at(Place place, std::string_view message) {
  return format_text("line {}, column {}: {}", place.line, place.column, message);
}

[[noreturn]] inline void fail(Place place, std::string_view message,
                              LanguageError::Kind kind = LanguageError::Kind::invalid) {
  throw LanguageError(kind, at(place, message));
}

/// A user's word in quotes, cut short so that the rest of the message stays in view.
inline std::string quoted(std::string_view word) {
  constexpr size_t kLongest = 80;
  return format_text("'{}{}'", word.substr(0, kLongest), word.size() > kLongest ? "..." : "");
}

}  // namespace ocblas::templates::language
