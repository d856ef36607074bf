#include "templates/language/functions.hpp"

#include <fmt/ranges.h>

#include "templates/language/advice.hpp"
#include "templates/language/characters.hpp"

namespace ocblas::templates::language {
namespace {

using namespace std::string_view_literals;

constexpr std::array kReductions{"sum"sv,         "mean"sv,     "var"sv,
                                 "argmax"sv,      "argmin"sv,   "softmax"sv,
                                 "log_softmax"sv, "rms_norm"sv, "layer_norm"sv};

std::vector<std::string> all_names(std::span<const std::string> user_functions) {
  std::vector<std::string> names(user_functions.begin(), user_functions.end());
  for (const Operation& operation : all_operations()) {
    if (!operation.is_cast) names.emplace_back(operation.name);
  }
  for (const DTypeInfo& info : kDTypes) names.emplace_back(info.name);
  return names;
}

}  // namespace

void refuse_reduction(std::string_view name, Place place) {
  fail(place, format_text("{} is a reduction here, and this version has none", quoted(name)),
       LanguageError::Kind::not_supported);
}

Syntax call_of(std::string_view name, Place place, std::span<const std::string> user_functions) {
  if (std::ranges::find(user_functions, name) != user_functions.end()) {
    return {.kind = Syntax::Kind::user_call, .place = place, .function = std::string(name)};
  }
  const std::string lower = lower_case(name);
  for (const std::string& function : user_functions) {
    if (lower_case(function) == lower) return call_of(function, place, user_functions);
  }
  const Operation* operation = find_operation(lower == "ln" ? "log" : lower);
  if (operation != nullptr && !operation->is_cast) {
    return {.kind = Syntax::Kind::operation, .place = place, .operation = operation};
  }
  for (const DTypeInfo& info : kDTypes) {
    if (info.name == lower)
      return {.kind = Syntax::Kind::cast, .place = place, .dtype = info.dtype};
  }
  if (std::ranges::find(kReductions, lower) != kReductions.end()) refuse_reduction(name, place);
  fail(place, advice_on_function(name, all_names(user_functions)));
}

bool can_reduce(const Syntax& call) {
  return call.operation != nullptr &&
         (call.operation->name == "max" || call.operation->name == "min");
}

void check_arguments(const Syntax& call, std::string_view name) {
  if (call.kind == Syntax::Kind::user_call) return;
  std::vector<std::string_view> parameters{"x"};
  if (call.operation != nullptr) {
    parameters.assign(call.operation->arrays.begin(), call.operation->arrays.end());
    parameters.insert(parameters.end(), call.operation->scalars.begin(),
                      call.operation->scalars.end());
  }
  if (call.operands.size() == parameters.size()) return;
  if (call.operands.size() == 1 && can_reduce(call)) refuse_reduction(name, call.place);
  fail(call.place, format_text("{} takes {} argument{}, not {}; write {}({})", quoted(name),
                               parameters.size(), parameters.size() == 1 ? "" : "s",
                               call.operands.size(), name, fmt::join(parameters, ", ")));
}

}  // namespace ocblas::templates::language
