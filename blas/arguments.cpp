#include "blas/arguments.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "blas/error.hpp"
#include "templates/language/advice.hpp"

namespace ocblas::blas {
namespace {

using Kind = language::Binding::Kind;
using language::quoted;
using language::VariableId;

[[noreturn]] void refuse_argument(size_t position, std::string_view fault) {
  throw Refusal(OCBLAS_STATUS_INVALID_VALUE, format_text("args[{}] {}", position, fault));
}

[[noreturn]] void refuse_unknown(const Expression& expression, const char* name, size_t position) {
  constexpr size_t kMostListed = 40;
  std::vector<std::string> names;
  for (const language::Variable& variable : expression.variables()) names.push_back(variable.name);
  const std::optional<std::string> meant = language::closest(name, names);
  if (names.size() > kMostListed) {
    names.resize(kMostListed);
    names.emplace_back("...");
  }
  refuse_argument(position,
                  format_text("is named {}, which is unknown to the expression; {}", quoted(name),
                              meant ? "did you mean " + quoted(*meant) + "?"
                                    : format_text("its names are {}", fmt::join(names, ", "))));
}

}  // namespace

Arguments::Arguments(const Expression& expression, std::span<const ocblas_arg_t> args,
                     std::pmr::memory_resource& scratch)
    : bindings(expression.variables().size(), &scratch),
      shape_classes(bindings.size(), &scratch),
      values(bindings.size(), &scratch) {
  if (args.size() > language::kMaxTensors) {
    language::check_tensor_count(
        static_cast<size_t>(std::ranges::count(args, int{OCBLAS_ARG_TENSOR}, &ocblas_arg_t::kind)));
  }
  for (size_t i = 0; i < args.size(); ++i) bind(expression, args[i], i);
  relate_outputs();
}

void Arguments::bind(const Expression& expression, const ocblas_arg_t& arg, size_t position) {
  if (arg.name == nullptr) refuse_argument(position, "has a null name");
  const std::optional<VariableId> id = expression.find(arg.name);
  if (!id) refuse_unknown(expression, arg.name, position);
  language::Binding& binding = bindings[*id];
  if (binding.kind != Kind::none)
    refuse_argument(position, "binds " + quoted(arg.name) + " a second time");

  if (arg.kind == OCBLAS_ARG_REAL) {
    binding.kind = Kind::real;
    values[*id] = templates::Number::from_real(arg.real);
  } else if (arg.kind == OCBLAS_ARG_INTEGER) {
    binding.kind = Kind::integer;
    values[*id] = templates::Number::from_whole(arg.integer);
  } else if (arg.kind != OCBLAS_ARG_TENSOR) {
    refuse_argument(
        position,
        format_text(
            "({}) has kind {}; it must be OCBLAS_ARG_TENSOR, OCBLAS_ARG_REAL or OCBLAS_ARG_INTEGER",
            quoted(arg.name), arg.kind));
  } else if (arg.tensor == nullptr) {
    refuse_argument(position, format_text("({}) has a null tensor", quoted(arg.name)));
  } else {
    Tensor& tensor =
        tensors_[tensor_count_] = {arg.name, arg.tensor, expression.variables()[*id].is_assigned,
                                   view_of(arg.name, *arg.tensor)};
    binding = {Kind::tensor, tensor.view.dtype, *id};
    shape_classes[*id] = variables_[tensor_count_] = *id;
    values[*id] = {tensor_count_++};
  }
}

// Two inputs on one view need not be known as one, and would only make more kernels.
void Arguments::relate_outputs() {
  for (size_t i = 0; i < tensor_count_; ++i) {
    const VariableId own = variables_[i];
    for (size_t k = 0; k < tensor_count_; ++k) {
      const Tensor& output = tensors_[k];
      if (!output.is_output || k == i) continue;
      if (tensors_[i].is_output && output.view.has_shape_of(tensors_[i].view)) {
        shape_classes[own] = std::min(shape_classes[own], variables_[k]);
      }
      if (!output.view.is_same_as(tensors_[i].view)) continue;
      const bool is_first_found = !tensors_[i].is_output && bindings[own].view == own;
      bindings[own].view =
          is_first_found ? variables_[k] : std::min(bindings[own].view, variables_[k]);
    }
  }
}

}  // namespace ocblas::blas
