#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

/// This file words the advice for someone who wrote the language as if it were another.
namespace ocblas::compiler {

/// Returns advice if `text` starts with a symbol of mathematics, C or Python that the language
/// lacks.
std::optional<std::string> advice_on_symbol(std::string_view text);

/// Returns advice on the first character of `text`, which belongs to no token.
std::string advice_on_character(std::string_view text);

/// `text` starts with `number`, and goes on with `suffix`.
std::string advice_on_number(std::string_view text, std::string_view number,
                             std::string_view suffix);

/// Returns advice on a word that stands where an operator should. It is empty or starts with "; ".
std::string advice_on_word(std::string_view word);

/// Returns advice on a name that nothing is bound to. It is empty or starts with "; ".
std::string advice_on_name(std::string_view name);

/// Returns advice on a call of a function that is not one of `known`.
std::string advice_on_function(std::string_view name, std::span<const std::string> known);

/// Returns the known name that `name` is probably a misspelling of.
std::optional<std::string> closest(std::string_view name, std::span<const std::string> known);

}  // namespace ocblas::compiler
