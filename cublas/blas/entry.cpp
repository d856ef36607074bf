#include "cublas/blas/entry.hpp"

#include "cublas/core/formula.hpp"
#include "cublas/core/types.hpp"

namespace ocblas::cublas {
namespace {

std::string letter_or_number(std::string_view letters, int64_t value) {
  const auto index = static_cast<size_t>(value);
  return index < letters.size() ? std::string(1, letters[index]) : as_text(value);
}

std::string value_of(const Shown& argument) {
  using enum Shown::Kind;
  switch (argument.kind) {
    case operation: return letter_or_number("NTC", argument.value);
    case fill: return letter_or_number("LU", argument.value);
    case side: return letter_or_number("LR", argument.value);
    case diagonal: return letter_or_number("NU", argument.value);
    case type: return name_of(static_cast<DataType>(argument.value));
    case compute_type: return name_of(static_cast<ComputeType>(argument.value));
    default: return as_text(argument.value);
  }
}

/// Where the operands lie is left out, so that a solver's sweep does not fill the report.
std::string shape_of(std::string_view names, std::span<const Shown> arguments) {
  std::string shape;
  for (const Shown& argument : arguments) {
    const std::string_view name = names.substr(0, names.find(' '));
    names.remove_prefix(name.size() + 1);
    if (argument.kind == Shown::Kind::hidden || name.starts_with("ld") || name.starts_with("inc") ||
        name.starts_with("stride") || name == "algorithm") {
      continue;
    }
    shape += join(shape.empty() ? "" : " ", name, "=", value_of(argument));
  }
  return shape;
}

}  // namespace

Status serve_work(const Site& site, Context* context, std::span<const Shown> arguments,
                  Work work) noexcept {
  return guarded_with_shape(site.function, [&](std::string& shape) {
    if (is_listing_calls()) shape = shape_of(site.parameters, arguments);
    const Context& chosen = site.has_handle ? Context::live(context) : Context::shared();
    Call call(chosen, chosen.settings);
    work.run(work.closure, call);
    report_no_emulation(call, chosen.emulation.mantissa_bits);
  });
}

}  // namespace ocblas::cublas
