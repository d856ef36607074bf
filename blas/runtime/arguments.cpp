#include "blas/runtime/arguments.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "blas/checks/error.hpp"
#include "compiler/frontend/advice.hpp"

namespace ocblas::blas {
namespace {

using Kind = compiler::Binding::Kind;
using compiler::quoted;
using compiler::VariableId;

bool is_tensor(const ocblas_arg_t& arg) {
  return arg.kind == OCBLAS_ARG_TENSOR || arg.kind == OCBLAS_ARG_CONST_TENSOR;
}

bool is_scalar(const ocblas_arg_t& arg) {
  return arg.kind == OCBLAS_ARG_REAL || arg.kind == OCBLAS_ARG_INTEGER ||
         arg.kind == OCBLAS_ARG_COMPLEX;
}

[[noreturn]] void refuse_argument(size_t position, std::string_view fault) {
  throw Refusal(OCBLAS_STATUS_INVALID_VALUE, format_text("args[{}] {}", position, fault));
}

[[noreturn]] void refuse_unknown(const Expression& expression, const char* name, size_t position) {
  constexpr size_t kMostListed = 40;
  std::vector<std::string> names;
  for (const compiler::Variable& variable : expression.variables()) names.push_back(variable.name);
  const std::optional<std::string> meant = compiler::closest(name, names);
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
  if (!is_tensor(arg) && !is_scalar(arg)) {
    refuse_argument(
        position,
        format_text(
            "({}) has kind {}; it must be OCBLAS_ARG_TENSOR, "
            "OCBLAS_ARG_CONST_TENSOR, OCBLAS_ARG_REAL, OCBLAS_ARG_INTEGER or OCBLAS_ARG_COMPLEX",
            quoted(arg.name), arg.kind));
  }
  if (is_tensor(arg) && arg.tensor == nullptr) {
    refuse_argument(position, format_text("({}) has a null tensor", quoted(arg.name)));
  }
  refuse_argument(position, "binds " + quoted(arg.name) + " a second time");
}

}  // namespace

Arguments::Arguments(const Expression& expression)
    : expression_(expression),
      bindings_(expression.variables().size()),
      values_(2 * bindings_.size()) {
  positions_.reserve(bindings_.size());
  structures_.reserve(bindings_.size());
  tensors_.reserve(std::min(bindings_.size(), compiler::kMaxTensors));
  outputs_.reserve(tensors_.capacity());
}

VariableId Arguments::id_of(const Tensor& tensor) const {
  return static_cast<VariableId>(tensor.variable - expression_.variables().data());
}

/// Returns a bit for each tensor, which is set if the tensor is at this address.
uint32_t Arguments::tensors_at(uint64_t address) const {
  uint32_t found = 0;
  for (const Tensor& tensor : tensors_)
    found = 2 * found + (tensor.view.address == address ? 1 : 0);
  return found;
}

inline void Arguments::set_scalar(VariableId id, const ocblas_arg_t& arg) {
  const graph::Number bits = graph::Number::from_whole(arg.integer);
  values_[id] = arg.kind == OCBLAS_ARG_INTEGER ? bits : graph::Number::from_real(arg.real);
  if (arg.kind == OCBLAS_ARG_COMPLEX) values_[bindings_.size() + id] = bits;
}

inline void Arguments::bind_one(const ocblas_arg_t& arg) {
  const std::optional<VariableId> id =
      arg.name == nullptr ? std::nullopt : expression_.find(arg.name);
  if (!id || bindings_[*id].kind != Kind::none) refuse_binding(expression_, arg, positions_.size());
  const compiler::Variable& variable = expression_.variables()[*id];
  if (is_tensor(arg) && arg.tensor != nullptr) {
    if (arg.kind == OCBLAS_ARG_CONST_TENSOR && variable.is_assigned) {
      refuse_argument(
          positions_.size(),
          format_text("({}) is read-only, and the expression assigns to it", quoted(arg.name)));
    }
    values_[*id] = {tensors_.size()};
    bindings_[*id] = {Kind::tensor, tensors_.emplace_back(variable, *arg.tensor).view.dtype, *id,
                      *id};
  } else if (is_scalar(arg)) {
    set_scalar(*id, arg);
    bindings_[*id].kind = arg.kind == OCBLAS_ARG_REAL      ? Kind::real
                          : arg.kind == OCBLAS_ARG_COMPLEX ? Kind::complex
                                                           : Kind::integer;
  } else {
    refuse_binding(expression_, arg, positions_.size());
  }
  positions_.push_back({variable.name.c_str(), arg.kind, *id});
}

// Only outputs are related to other tensors. Merging two inputs on one view would only make more
// kernels.
inline void Arguments::relate_to(const Tensor& output) {
  const VariableId id = id_of(output);
  for (const Tensor& other : tensors_) {
    if (&other == &output) continue;
    compiler::Binding& binding = bindings_[id_of(other)];
    if (other.is_output && other.view.has_shape_of(output.view))
      binding.peer = std::min(binding.peer, id);
    if (!other.view.is_same_as(output.view)) continue;
    const bool is_first_found = !other.is_output && binding.view == id_of(other);
    binding.view = is_first_found ? id : std::min(binding.view, id);
  }
  outputs_.emplace_back(&output, tensors_at(output.view.address));
}

inline void Arguments::bind_each(std::span<const ocblas_arg_t> args) {
  if (args.size() > compiler::kMaxTensors) {
    compiler::check_tensor_count(static_cast<size_t>(std::ranges::count_if(args, is_tensor)));
  }
  positions_.clear();
  tensors_.clear();
  outputs_.clear();
  std::ranges::fill(bindings_, compiler::Binding{});
  for (const ocblas_arg_t& arg : args) bind_one(arg);
}

inline void Arguments::add_shapes() {
  sizes_.clear();
  for (const Tensor& tensor : tensors_)
    bindings_[id_of(tensor)].shape = sizes_.add(tensor.view, tensor.given_rank);
}

void Arguments::bind(std::span<const ocblas_arg_t> args, Structures structures) {
  bind_each(args);
  structures_.assign(structures.begin(), structures.end());
  for (size_t i = 0, tensor = 0; i < structures.size(); ++i) {
    if (is_tensor(args[i])) tensors_[tensor++].view.structure = structures[i];
  }
  for (const Tensor& tensor : tensors_) {
    if (tensor.is_output) relate_to(tensor);
  }
  if (!expression_.is_elementwise()) add_shapes();
}

void Arguments::bind_shapes(std::span<const ocblas_arg_t> args) {
  bind_each(args);
  add_shapes();
}

bool Arguments::refresh(std::span<const ocblas_arg_t> args, Structures structures) {
  if (args.size() != positions_.size() || !std::ranges::equal(structures, structures_))
    return false;
  const Position* position = positions_.data();
  Tensor* tensor = tensors_.data();
  for (const ocblas_arg_t& arg : args) {
    if (arg.kind != position->kind || arg.name == nullptr ||
        !NameTable::are_equal(arg.name, position->name))
      return false;
    if (!is_tensor(arg)) {
      set_scalar(position->variable, arg);
    } else if (arg.tensor == nullptr || !tensor++->move_to(*arg.tensor)) {
      return false;
    }
    ++position;
  }
  return std::ranges::all_of(outputs_, [&](const auto& output) {
    return tensors_at(output.first->view.address) == output.second;
  });
}

}  // namespace ocblas::blas
