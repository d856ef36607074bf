#include "compiler/frontend/lexer.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "compiler/frontend/advice.hpp"
#include "compiler/frontend/characters.hpp"

namespace ocblas::compiler {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// The list includes the spaces that word processors and web pages leave in pasted text.
constexpr std::array kBlanks{" "sv,      "\t"sv,     "\f"sv,     "\v"sv,     "\u00A0"sv,
                             "\u2009"sv, "\u200B"sv, "\u202F"sv, "\u3000"sv, kByteOrderMark};

/// Longer symbols come first, so that the first match is the longest.
constexpr auto kSymbols = std::to_array<std::string_view>(
    {"**=", "//=", "<<=", ">>=", "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+=",  "-=",
     "*=",  "/=",  "%=",  "&=",  "|=", "^=", "+",  "-",  "*",  "/",  "%",  "@",  "&",   "|",
     "^",   "~",   "<",   ">",   "=",  "(",  ")",  ",",  ";",  "[",  "]",  ":",  "...", "."});

/// Counts the bytes that were meant as one number, so that `2x` and `1.2.3` are refused whole.
size_t number_length(std::string_view text) {
  size_t length = 1;
  for (; length < text.size(); ++length) {
    const char c = text[length];
    const bool is_exponent_sign = (c == '+' || c == '-') && lower_case(text[length - 1]) == 'e';
    if (!is_name_part(c) && c != '.' && !is_exponent_sign) break;
  }
  return length;
}

/// Returns the number without Python's digit separators.
std::string bare_digits(std::string_view text) {
  std::string digits;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool separates =
        text[i] == '_' && is_digit(text[i - 1]) && i + 1 < text.size() && is_digit(text[i + 1]);
    if (!separates) digits.push_back(text[i]);
  }
  return digits;
}

/// Returns the number modulo 2^64.
int64_t low_bits(std::string_view digits, uint64_t base) {
  uint64_t bits = 0;
  for (const char c : digits)
    bits = bits * base + static_cast<uint64_t>(is_digit(c) ? c - '0' : lower_case(c) - 'a' + 10);
  return static_cast<int64_t>(bits);
}

}  // namespace

Lexer::Lexer(std::string_view source) : rest_(source) {
  if (rest_.starts_with(kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
}

std::string_view Lexer::take(size_t bytes) {
  const std::string_view taken = rest_.substr(0, bytes);
  rest_.remove_prefix(taken.size());
  place_.column += static_cast<int>(taken.size()) -
                   static_cast<int>(std::ranges::count_if(taken, continues_character));
  return taken;
}

bool Lexer::take_line_end() {
  if (!rest_.starts_with('\n') && !rest_.starts_with('\r')) return false;
  take(rest_.starts_with("\r\n") ? 2 : 1);
  place_ = {place_.line + 1, 1};
  return true;
}

void Lexer::skip_blanks() {
  for (;;) {
    const auto* blank =
        std::ranges::find_if(kBlanks, [&](std::string_view x) { return rest_.starts_with(x); });
    if (blank != kBlanks.end()) {
      take(blank->size());
    } else if (rest_.starts_with('#')) {
      take(rest_.find_first_of("\r\n"));
    } else if (rest_.starts_with('\\')) {
      const Place backslash = place_;
      take(rest_.find_first_not_of(" \t", 1));
      if (!take_line_end()) fail(backslash, "expected the line to end after '\\'");
    } else if (open_brackets_ == 0 || !take_line_end()) {
      return;
    }
  }
}

// This uses from_chars because that ignores the locale.
Token Lexer::number() {
  const Place place = place_;
  Token token{Token::Kind::real, take(number_length(rest_)), place};
  const std::string digits = bare_digits(token.text);
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, token.real);
  const std::string_view suffix(stop, end);
  if (suffix == "j" || suffix == "J") {
    token.kind = Token::Kind::imaginary;
  } else if (!suffix.empty() && suffix != "f" && suffix != "F") {
    fail(place, advice_on_number(token.text, {digits.data(), stop}, suffix));
  }
  if (error != std::errc()) fail(place, quoted(token.text) + " is outside the range of f64");

  if (std::ranges::all_of(digits, is_digit)) {
    token.kind = Token::Kind::integer;
    token.whole = low_bits(digits, 10);
  }
  return token;
}

Token Lexer::hexadecimal() {
  const Place place = place_;
  Token token{Token::Kind::integer, take(name_length(rest_)), place};
  std::string digits(token.text.substr(2));
  std::erase(digits, '_');
  if (digits.empty() || digits.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos)
    fail(place, quoted(token.text) + " is not a number; after 0x write 0 to 9 and A to F");
  const char* end = digits.data() + digits.size();
  if (std::from_chars(digits.data(), end, token.real, std::chars_format::hex).ec != std::errc())
    fail(place, quoted(token.text) + " is outside the range of f64");
  token.whole = low_bits(digits, 16);
  token.is_hexadecimal = true;
  return token;
}

Token Lexer::symbol() {
  const Place place = place_;
  if (const std::optional<std::string> advice = advice_on_symbol(rest_)) fail(place, *advice);
  const auto* found =
      std::ranges::find_if(kSymbols, [&](std::string_view x) { return rest_.starts_with(x); });
  if (found == kSymbols.end()) fail(place, advice_on_character(rest_));
  if (*found == "(" || *found == "[") ++open_brackets_;
  if ((*found == ")" || *found == "]") && open_brackets_ > 0) --open_brackets_;
  return {Token::Kind::symbol, take(found->size()), place};
}

Token Lexer::next() {
  skip_blanks();
  const Place place = place_;
  if (rest_.empty()) return {Token::Kind::end, {}, place};
  if (take_line_end()) return {Token::Kind::line_end, {}, place};
  if (rest_.starts_with("0x") || rest_.starts_with("0X")) return hexadecimal();
  if (is_digit(rest_[0]) || (rest_[0] == '.' && rest_.size() > 1 && is_digit(rest_[1]))) {
    return number();
  }
  if (!is_name_part(rest_[0])) return symbol();
  const std::string_view word = take(name_length(rest_));
  const bool is_keyword = word == "and" || word == "or" || word == "not";
  return {is_keyword ? Token::Kind::symbol : Token::Kind::name, word, place};
}

}  // namespace ocblas::compiler
