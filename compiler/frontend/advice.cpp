#include "compiler/frontend/advice.hpp"

#include <array>
#include <vector>

#include "compiler/frontend/characters.hpp"
#include "compiler/frontend/place.hpp"

namespace ocblas::compiler {
namespace {

struct Replacement {
  std::string_view written;
  std::string_view instead;
};

constexpr std::string_view kMinus = "write the plain minus sign '-'";
constexpr std::string_view kTimes = "write '*'";
constexpr std::string_view kBrackets = "write '(' and ')'";
constexpr std::string_view kNoQuotes = "write the expression without quotes";

// clang-format off
constexpr auto kForeignSymbols = std::to_array<Replacement>({
    {"\u00B2", "write '**2'"}, {"\u00B3", "write '**3'"},
    {"\u2212", kMinus}, {"\u2010", kMinus}, {"\u2011", kMinus}, {"\u2013", kMinus}, {"\u2014", kMinus},
    {"\u00D7", kTimes}, {"\u00B7", kTimes}, {"\u22C5", kTimes}, {"\u2217", kTimes}, {".*", kTimes},
    {"\u00F7", "write '/'"}, {"\u2264", "write '<='"}, {"\u2265", "write '>='"},
    {"\u2260", "write '!='"}, {"<>", "write '!='"}, {"=<", "write '<='"}, {"=>", "write '>='"},
    {"\u03C0", "write 'pi'"}, {"\u221E", "write 'inf'"}, {"\u221A", "write sqrt(x)"},
    {"&&", "write 'and'"}, {"||", "write 'or'"}, {"/*", "write '#' for a comment"},
    {":=", "write '='"},
    {"?", "write where(condition, a, b)"},
    {"{", kBrackets}, {"}", kBrackets},
    {"\"", kNoQuotes}, {"'", kNoQuotes}, {"`", kNoQuotes}, {"\u201C", kNoQuotes}, {"\u2018", kNoQuotes},
});

constexpr auto kForeignFunctions = std::to_array<Replacement>({
    {"maximum", "max"}, {"minimum", "min"}, {"clip", "clamp"}, {"power", "pow"}, {"swish", "silu"},
    {"select", "where"}, {"if", "where"}, {"rint", "round"}, {"float", "f32"}, {"float32", "f32"},
    {"double", "f64"}, {"float64", "f64"}, {"half", "f16"}, {"float16", "f16"},
    {"bfloat16", "bf16"}, {"int", "i32"}, {"int32", "i32"}, {"long", "i64"}, {"int64", "i64"},
    {"int8", "i8"}, {"uint8", "u8"}, {"cast", "f32"}, {"amax", "max"}, {"amin", "min"}, {"fabs", "abs"},
    {"concatenate", "concat"}, {"cat", "concat"}, {"swapaxes", "transpose"}, {"range", "arange"},
    {"float8_e4m3fn", "e4m3"}, {"float8_e5m2", "e5m2"}, {"int4", "i4"}, {"uint4", "u4"}, {"top_k", "topk"},
    {"complex64", "cf32"}, {"complex128", "cf64"}, {"conjugate", "conj"}, {"re", "real"}, {"im", "imag"},
});

/// The language lacks these functions, and a formula is better advice for them than a similar name.
constexpr auto kFormulas = std::to_array<Replacement>({
    {"dot", "sum(x * y), or x @ y"}, {"log10", "log(x) / log(10)"}, {"sinh", "(expm1(x) - expm1(-x)) / 2"},
    {"cosh", "(exp(x) + exp(-x)) / 2"}, {"isnan", "x != x"}, {"relu6", "clamp(x, 0, 6)"},
    {"mod", "a % b"}, {"remainder", "a % b"}, {"floor_divide", "a // b"}, {"divide", "a / b"},
    {"fmod", "sign(a) * (abs(a) % abs(b))"}, {"std", "sqrt(var(x))"}, {"cbrt", "sign(x) * abs(x)**(1/3)"},
    {"isinf", "abs(x) == inf"}, {"isfinite", "abs(x) < inf"},
    {"flip", "x[::-1]"}, {"take", "x[indices]"}, {"gather", "x[indices]"}, {"stack", "concat(a[None], b[None])"},
    {"flatten", "reshape(x, -1)"}, {"ravel", "reshape(x, -1)"}, {"unsqueeze", "x[None]"}, {"expand_dims", "x[None]"},
    {"rand", "uniform(seed, arange(n))"}, {"len", "x.shape[0]"}, {"view", "reshape(x, sizes...), or x.view(u4) for another type"},
});

/// The language lacks these functions of NumPy and C, so none is taken for a misspelling.
constexpr auto kAbsent = std::to_array<std::string_view>({
    "sort", "argsort", "median", "cumprod", "prod", "diff", "roll", "tile",
    "pad", "norm", "inv", "det", "diag", "tril", "triu", "sinc", "erfinv", "expit", "logit",
    "asin", "acos", "atan", "atan2", "asinh", "acosh", "atanh", "arcsin", "arccos", "arctan", "cot",
    "exp10", "logb", "ldexp", "frexp", "selu", "celu", "prelu", "glu", "reglu", "softsign", "softmin",
    "nanmax", "nanmin", "nansum", "nanmean", "u16", "u32", "u64", "i16", "f8", "angle", "polar",
});
// clang-format on

/// Returns the number of edits from one text to the other. Swapping neighbours counts as one.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& best = cost[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      const size_t replaced = cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      best = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, replaced});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        best = std::min(best, cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::optional<std::string> advice_on_symbol(std::string_view text) {
  for (const auto& [written, instead] : kForeignSymbols) {
    if (text.starts_with(written))
      return format_text("'{}' is not in the language; {}", written, instead);
  }
  if (text.starts_with('!') && !text.starts_with("!="))
    return "'!' is not in the language; write 'not'";
  return std::nullopt;
}

std::string advice_on_character(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    return "the text is UTF-16; save it as UTF-8";
  }
  const auto byte = static_cast<unsigned char>(text[0]);
  if (byte > ' ' && byte < 0x7F) return format_text("'{}' is not in the language", text[0]);
  const size_t length = byte >= 0xF0 ? 4 : byte >= 0xE0 ? 3 : 2;
  const bool is_utf8 = byte >= 0xC2 && byte <= 0xF4 && length <= text.size() &&
                       std::ranges::all_of(text.substr(1, length - 1), continues_character);
  if (!is_utf8) return format_text("the byte {:#04x} is not text; write ASCII, or UTF-8", byte);
  return format_text("'{}' is not in the language; write names with ASCII letters, digits and '_'",
                     text.substr(0, length));
}

std::string advice_on_number(std::string_view text, std::string_view number,
                             std::string_view suffix) {
  if (number == "0" && suffix.size() > 1 && is_digit(suffix[1]))
    return quoted(text) + " is not a number; write it in decimal or hexadecimal";
  if (suffix == "i") {
    return format_text(
        "{0} is not a number; write '{1}*i' for a product, or '{1}j' for an imaginary number",
        quoted(text), number);
  }
  const bool is_product = name_length(suffix) == suffix.size() && lower_case(suffix) != "e";
  return quoted(text) + " is not a number; write " +
         (is_product ? quoted(format_text("{}*{}", number, suffix)) + " for a product"
                     : "it as 12, 0.5, 1e-5 or 0xFF");
}

std::string advice_on_word(std::string_view word) {
  const std::string lower = lower_case(word);
  if (lower == "if") return "; write where(condition, a, b)";
  if (lower == "and" || lower == "or") return "; write " + quoted(lower);
  return "; write '*' for a product, or ';' between statements";
}

std::string advice_on_name(std::string_view name) {
  for (const std::string_view constant : {"pi", "inf", "nan", "True", "False"}) {
    if (lower_case(constant) == lower_case(name)) return "; the constant is " + quoted(constant);
  }
  return "";
}

std::optional<std::string> closest(std::string_view name, std::span<const std::string> known) {
  constexpr size_t kLongest = 64;
  std::optional<std::string> best;
  size_t least = std::min<size_t>(name.size() / 3, 3) + 1;
  for (const std::string& candidate : known) {
    if (std::max(name.size(), candidate.size()) > kLongest) continue;
    const size_t distance = edit_distance(lower_case(name), lower_case(candidate));
    if (distance < least) best = candidate;
    least = std::min(least, distance);
  }
  return best;
}

std::string advice_on_function(std::string_view name, std::span<const std::string> known) {
  const std::string start = "there is no function " + quoted(name);
  for (const auto& [written, instead] : kFormulas) {
    if (written == lower_case(name)) return format_text("{}; write {}", start, instead);
  }
  const bool is_absent = std::ranges::count(kAbsent, lower_case(name)) > 0;
  std::optional<std::string> meant = is_absent ? std::nullopt : closest(name, known);
  for (const auto& [written, instead] : kForeignFunctions) {
    if (written == lower_case(name)) meant = instead;
  }
  if (meant) return format_text("{}; did you mean {}?", start, quoted(*meant));
  return start + "; ocblas-dump --list names the elementwise ones, and a product needs '*'";
}

}  // namespace ocblas::compiler
