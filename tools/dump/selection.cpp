#include "selection.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "ptxgen/text.hpp"
#include "templates/elementwise/named.hpp"

namespace ocblas::dump {
namespace {

namespace elementwise = templates::elementwise;
using templates::DType;

std::string lower_case(std::string text) {
  std::transform(text.begin(), text.end(), text.begin(),
                 [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return text;
}

/// The choice that `name` calls `wanted`, in any letter case.
template <class Choices, class Name>
const auto& choose(std::string_view flag, const std::string& wanted, const Choices& choices,
                   Name name) {
  std::vector<std::string> names;
  for (const auto& choice : choices) {
    names.emplace_back(name(choice));
    if (names.back() == lower_case(wanted)) return choice;
  }
  throw std::invalid_argument(
      format_text("{} is '{}'; the choices are {}", flag, wanted, fmt::join(names, ", ")));
}

ptxgen::Target choose_target(const std::string& sm) {
  const std::string prefix = lower_case(sm).starts_with("sm_") ? "sm_" : "";
  return choose("--sm", sm, ptxgen::kTargets,
                [&](const ptxgen::Target& target) { return prefix + std::to_string(target.sm); });
}

DType choose_dtype(std::string_view flag, const std::string& name, templates::DTypeSet allowed) {
  std::vector<DType> choices;
  for (const templates::DTypeInfo& info : templates::kDTypes) {
    if (allowed.has(info.dtype)) choices.push_back(info.dtype);
  }
  return choose(flag, name, choices, [](DType dtype) { return name_of(dtype); });
}

elementwise::Variant choose_variant(const std::string& name) {
  return choose("--variant", name, elementwise::kContiguousVariants,
                [](elementwise::Variant variant) { return name_of(variant); });
}

elementwise::NamedSpec select_one(const Selection& selection, const ptxgen::Target& target) {
  const templates::Operation& operation =
      choose("--op", selection.op.value(), templates::all_operations(),
             [](const auto& row) { return row.name; });
  const DType dtype = choose_dtype("--dtype", selection.dtype.value_or("f32"), operation.dtypes);
  if (selection.to && !operation.is_cast) throw std::invalid_argument("--to is only for --op cast");
  const DType result = selection.to ? choose_dtype("--to", *selection.to, operation.dtypes) : dtype;
  // The default is the one that is right for any pointers.
  return plan(operation, dtype, result, choose_variant(selection.variant.value_or("shifted")),
              target);
}

}  // namespace

std::vector<elementwise::NamedSpec> select_specs(const Selection& selection) {
  const ptxgen::Target target = choose_target(selection.sm);
  if (!selection.all) return {select_one(selection, target)};

  std::vector<elementwise::NamedSpec> specs = elementwise::all_specs(target);
  std::erase_if(specs, [&](const elementwise::NamedSpec& spec) {
    return (selection.dtype &&
            spec.dtype != choose_dtype("--dtype", *selection.dtype, templates::kEveryType)) ||
           (selection.variant && spec.variant != choose_variant(*selection.variant));
  });
  return specs;
}

}  // namespace ocblas::dump
