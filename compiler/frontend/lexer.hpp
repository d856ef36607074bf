#pragma once

#include <string_view>

#include "compiler/frontend/place.hpp"

namespace ocblas::compiler {

struct Token {
  enum class Kind : uint8_t { name, real, integer, symbol, line_end, end };

  Kind kind;
  std::string_view text;  ///< `and`, `or` and `not` are symbols
  Place place;
  double real = 0;    ///< of an integer too
  int64_t whole = 0;  ///< modulo 2^64
  bool is_hexadecimal = false;

  bool is(std::string_view symbol) const { return kind == Kind::symbol && text == symbol; }
};

/// Cuts text into tokens. Line ends inside brackets or after a backslash are left out.
class Lexer {
 public:
  explicit Lexer(std::string_view source);

  /// Throws LanguageError.
  Token next();

 private:
  std::string_view take(size_t bytes);
  bool take_line_end();
  void skip_blanks();
  Token number();
  Token hexadecimal();
  Token symbol();

  std::string_view rest_;
  Place place_{1, 1};
  int open_brackets_ = 0;
};

}  // namespace ocblas::compiler
