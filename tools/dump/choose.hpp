#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "compiler/frontend/characters.hpp"
#include "graph/dtype.hpp"
#include "ptxgen/text.hpp"

/// These match a flag's value against its choices, and list the choices if none fits.
namespace ocblas::dump {

[[noreturn]] inline void refuse_choice(std::string_view flag, std::string_view given,
                                       const std::vector<std::string>& choices) {
  std::string list;
  for (const std::string& choice : choices) list += (list.empty() ? "" : ", ") + choice;
  throw std::invalid_argument(format_text("{} is '{}'; the choices are {}", flag, given, list));
}

/// Returns the choice whose `name` is `wanted`, in any letter case.
template <class Choices, class Name>
const auto& choose(std::string_view flag, const std::string& wanted, const Choices& choices,
                   Name name) {
  std::vector<std::string> names;
  for (const auto& choice : choices) {
    names.emplace_back(name(choice));
    if (names.back() == compiler::lower_case(wanted)) return choice;
  }
  refuse_choice(flag, wanted, names);
}

inline graph::DType choose_dtype(std::string_view flag, const std::string& name,
                                 graph::DTypeSet allowed = graph::kEveryType) {
  std::vector<graph::DType> choices;
  for (const graph::DTypeInfo& info : graph::kDTypes) {
    if (allowed.has(info.dtype)) choices.push_back(info.dtype);
  }
  return choose(flag, name, choices, [](graph::DType dtype) { return name_of(dtype); });
}

}  // namespace ocblas::dump
