#pragma once

#include "templates/language/program.hpp"

/// What the name in a call stands for. These throw LanguageError.
namespace ocblas::templates::language {

/// The call's node, still without operands.
Syntax call_of(std::string_view name, Place place, std::span<const std::string> user_functions);

/// Makes a call of max or min with one operand a reduction, and checks that the call has the
/// arguments that its function takes.
void complete(Syntax& call, std::string_view name);

}  // namespace ocblas::templates::language
