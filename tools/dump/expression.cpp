#include "expression.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "choose.hpp"
#include "shapes.hpp"

namespace ocblas::dump {
namespace {

using compiler::Ast;
using compiler::Binding;
using graph::DType;

/// So many f64 fit the 4 KiB of a CUDA kernel's parameters, beside the most arrays.
constexpr size_t kMaxScalars = 256;

std::string read_source(const std::string& path) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"));
  // One byte past the limit is enough to tell, even of a stream that never ends.
  std::string text(compiler::kMaxSourceBytes + 1, '\0');
  if (file) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0) {
    throw std::invalid_argument(format_text("cannot read {}: {}", path, std::strerror(errno)));
  }
  if (text.find('\0') != std::string::npos) {
    throw std::invalid_argument(path + " holds NUL bytes, as UTF-16 does; save it as UTF-8 text");
  }
  if (text.size() > compiler::kMaxSourceBytes) {
    throw std::invalid_argument(format_text("{} is longer than an expression's limit of {} bytes",
                                            path, compiler::kMaxSourceBytes));
  }
  return text;
}

/// Inputs and final results are arrays, and the rest are temporaries.
std::vector<Binding> default_bindings(const Ast& ast, DType dtype) {
  std::vector<bool> ends_unread(ast.variables.size());
  for (const compiler::Statement& statement : ast.statements) {
    ends_unread[statement.target] = !statement.is_read;
  }
  std::vector<Binding> bindings;
  for (const compiler::Variable& variable : ast.variables) {
    const auto id = static_cast<compiler::VariableId>(bindings.size());
    const bool is_array = variable.first_read || ends_unread[id];
    bindings.push_back({is_array ? Binding::Kind::tensor : Binding::Kind::none, dtype, id});
  }
  return bindings;
}

/// Returns, for each variable, whether a flag names it.
std::vector<bool> apply_flags(Expression& expression, const ExpressionFlags& flags, DType dtype) {
  const std::vector<std::string> names = names_of(expression.ast);
  std::vector<Binding>& bindings = expression.bindings;
  std::vector<bool> is_flagged(names.size());
  const auto set = [&](std::string_view flag, const std::string& name, Binding::Kind kind,
                       DType own) {
    const auto id = static_cast<size_t>(std::ranges::find(names, name) - names.begin());
    if (id == names.size()) refuse_choice(flag, name, names);
    if (is_flagged[id]) {
      throw std::invalid_argument(compiler::quoted(name) +
                                  " is given twice by --scalar or --array");
    }
    is_flagged[id] = true;
    bindings[id] = {kind, own, bindings[id].view};
  };

  if (flags.scalars.size() > kMaxScalars) {
    throw std::invalid_argument(format_text("--scalar is given {} times, and the limit is {}",
                                            flags.scalars.size(), kMaxScalars));
  }
  for (const std::string& name : flags.scalars) {
    if (dtype == DType::boolean) {
      throw std::invalid_argument(
          "a --scalar cannot be bool; give another --dtype, and --array NAME=bool for the arrays");
    }
    set("--scalar", name, Binding::Kind::typed_scalar, real_dtype(dtype));
  }
  for (const std::string& pair : flags.arrays) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos) {
      throw std::invalid_argument(format_text("--array is '{}'; write NAME=TYPE, as x=f16", pair));
    }
    set("the name in --array", pair.substr(0, equals), Binding::Kind::tensor,
        choose_dtype("the type in --array", pair.substr(equals + 1)));
  }
  return is_flagged;
}

/// A position or a count would not survive a store to --dtype.
void widen_outputs(Expression& expression, const std::vector<bool>& is_flagged) {
  const Ast& ast = expression.ast;
  const compiler::TypedGraph typed = infer(ast, {expression.bindings, expression.sizes});
  for (size_t id = 0; id < is_flagged.size(); ++id) {
    if (!is_flagged[id] && !ast.variables[id].first_read && typed.value_dtypes[id] == DType::i64)
      expression.bindings[id].dtype = DType::i64;
  }
}

/// Of an elementwise program's shapes, the compiler knows only which outputs have the same one.
void forget_shapes(Expression& expression) {
  const auto extents = [](const graph::Shape& shape) { return shape.extents; };
  for (Binding& binding : expression.bindings) {
    const auto peer = std::ranges::find(expression.shapes, binding.shape.extents, extents);
    binding.peer = static_cast<compiler::VariableId>(peer - expression.shapes.begin());
    binding.shape = {};
  }
}

std::vector<bool> find_column_major(const Expression& expression, const ExpressionFlags& flags) {
  std::vector<std::string> matrices;
  std::vector<bool> is_named;
  for (size_t id = 0; id < expression.bindings.size(); ++id) {
    const std::string& name = expression.name_of(id);
    const Binding& binding = expression.bindings[id];
    if (binding.is_tensor() && expression.shapes[id].rank >= 2) matrices.push_back(name);
    is_named.push_back(std::ranges::count(flags.column_major, name) > 0);
  }
  for (const std::string& name : flags.column_major) {
    if (matrices.empty())
      throw std::invalid_argument("--column-major needs an array of two axes or more");
    if (std::ranges::count(matrices, name) == 0)
      refuse_choice("the matrix in --column-major", name, matrices);
  }
  return is_named;
}

}  // namespace

std::vector<std::string> names_of(const Ast& ast) {
  std::vector<std::string> names(ast.variables.size());
  std::ranges::transform(ast.variables, names.begin(), &compiler::Variable::name);
  return names;
}

Expression read_expression(const ExpressionFlags& flags, DType dtype) {
  Expression expression{compiler::parse(flags.file ? read_source(*flags.file) : flags.text.value()),
                        {}};
  std::vector<Binding>& bindings = expression.bindings = default_bindings(expression.ast, dtype);
  const std::vector<bool> is_flagged = apply_flags(expression, flags, dtype);
  expression.sizes = give_shapes(expression.ast, flags.shapes, bindings);
  for (const Binding& binding : bindings) expression.shapes.push_back(binding.shape);
  expression.is_column_major = find_column_major(expression, flags);
  if (expression.ast.is_elementwise) {
    forget_shapes(expression);
  } else {
    widen_outputs(expression, is_flagged);
  }
  return expression;
}

}  // namespace ocblas::dump
