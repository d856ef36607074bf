#pragma once

#include <string_view>

#include "compiler/frontend/place.hpp"

/// This file cuts an expression's text into tokens.
namespace ocblas::compiler {

struct Token {
  enum class Kind : uint8_t { name, real, imaginary, integer, symbol, line_end, end };

  Kind kind;
  /// The words `and`, `or` and `not` count as symbols.
  std::string_view text;
  Place place;
  /// An integer sets this too.
  double real = 0;
  /// This is the integer modulo 2^64.
  int64_t whole = 0;
  bool is_hexadecimal = false;

  bool is(std::string_view symbol) const { return kind == Kind::symbol && text == symbol; }
};

/// The lexer leaves out line ends inside brackets or after a backslash.
class Lexer {
 public:
  explicit Lexer(std::string_view source);

  /// Throws ExpressionError.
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
