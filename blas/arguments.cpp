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

[[noreturn]] void refuse_binding(const Expression& expression, const ocblas_arg_t& arg,
                                 size_t position) {
  if (arg.name == nullptr) refuse_argument(position, "has a null name");
  if (!expression.find(arg.name)) refuse_unknown(expression, arg.name, position);
  if (arg.kind < OCBLAS_ARG_TENSOR || arg.kind > OCBLAS_ARG_INTEGER) {
    refuse_argument(
        position,
        format_text(
            "({}) has kind {}; it must be OCBLAS_ARG_TENSOR, OCBLAS_ARG_REAL or OCBLAS_ARG_INTEGER",
            quoted(arg.name), arg.kind));
  }
  if (arg.kind == OCBLAS_ARG_TENSOR && arg.tensor == nullptr) {
    refuse_argument(position, format_text("({}) has a null tensor", quoted(arg.name)));
  }
  refuse_argument(position, "binds " + quoted(arg.name) + " a second time");
}

}  // namespace

inline void Arguments::bind(const Expression& expression, const ocblas_arg_t& arg,
                            size_t position) {
  const std::optional<VariableId> id =
      arg.name == nullptr ? std::nullopt : expression.find(arg.name);
  if (!id || bindings[*id].kind != Kind::none) refuse_binding(expression, arg, position);
  if (arg.kind == OCBLAS_ARG_TENSOR && arg.tensor != nullptr) {
    Tensor& tensor = tensors_[tensor_count_];
    tensor.read(expression.variables()[*id], *arg.tensor);
    bindings[*id] = {Kind::tensor, tensor.view.dtype, *id, *id};
    variables_[tensor_count_] = *id;
    values[*id] = {tensor_count_++};
  } else if (arg.kind == OCBLAS_ARG_REAL) {
    bindings[*id].kind = Kind::real;
    values[*id] = templates::Number::from_real(arg.real);
  } else if (arg.kind == OCBLAS_ARG_INTEGER) {
    bindings[*id].kind = Kind::integer;
    values[*id] = templates::Number::from_whole(arg.integer);
  } else {
    refuse_binding(expression, arg, position);
  }
}

// Two inputs on one view need not be known as one, and would only make more kernels.
inline void Arguments::relate_to(size_t output) {
  const templates::View& view = tensors_[output].view;
  const VariableId id = variables_[output];
  for (size_t i = 0; i < tensor_count_; ++i) {
    if (i == output) continue;
    const Tensor& other = tensors_[i];
    language::Binding& binding = bindings[variables_[i]];
    if (other.is_output && other.view.has_shape_of(view))
      binding.shape = std::min(binding.shape, id);
    if (!other.view.is_same_as(view)) continue;
    const bool is_first_found = !other.is_output && binding.view == variables_[i];
    binding.view = is_first_found ? id : std::min(binding.view, id);
  }
}

Arguments::Arguments(const Expression& expression, std::span<const ocblas_arg_t> args)
    : bindings(expression.variables().size()), values(bindings.size()) {
  if (args.size() > language::kMaxTensors) {
    language::check_tensor_count(
        static_cast<size_t>(std::ranges::count(args, int{OCBLAS_ARG_TENSOR}, &ocblas_arg_t::kind)));
  }
  std::ranges::fill(bindings, language::Binding{});
  for (size_t i = 0; i < args.size(); ++i) bind(expression, args[i], i);
  for (size_t i = 0; i < tensor_count_; ++i) {
    if (tensors_[i].is_output) relate_to(i);
  }
}

}  // namespace ocblas::blas
