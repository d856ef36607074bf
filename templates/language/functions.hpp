#pragma once

#include "templates/language/program.hpp"

/// What the name in a call stands for. These throw LanguageError.
namespace ocblas::templates::language {

/// The call's node, still without operands.
Syntax call_of(std::string_view name, Place place, std::span<const std::string> user_functions);

/// max and min are reductions too, with one operand or with `axis=`.
bool can_reduce(const Syntax& call);
[[noreturn]] void refuse_reduction(std::string_view name, Place place);

/// That the call has as many operands as its function takes.
void check_arguments(const Syntax& call, std::string_view name);

}  // namespace ocblas::templates::language
