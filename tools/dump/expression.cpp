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

namespace language = templates::language;
using language::Binding;
using language::Program;
using templates::DType;

/// So many f64 fit the 4 KiB of a CUDA kernel's parameters, beside the most arrays.
constexpr size_t kMaxScalars = 256;

std::string read_source(const std::string& path) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"));
  // One byte past the limit is enough to tell, even of a stream that never ends.
  std::string text(language::kMaxSourceBytes + 1, '\0');
  if (file) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0) {
    throw std::invalid_argument(format_text("cannot read {}: {}", path, std::strerror(errno)));
  }
  if (text.find('\0') != std::string::npos) {
    throw std::invalid_argument(path + " holds NUL bytes, as UTF-16 does; save it as UTF-8 text");
  }
  if (text.size() > language::kMaxSourceBytes) {
    throw std::invalid_argument(format_text("{} is longer than an expression's limit of {} bytes",
                                            path, language::kMaxSourceBytes));
  }
  return text;
}

/// Inputs and final results are arrays, and the rest temporaries.
std::vector<Binding> default_bindings(const Program& program, DType dtype) {
  std::vector<bool> ends_unread(program.variables.size());
  for (const language::Statement& statement : program.statements) {
    ends_unread[statement.target] = !statement.is_read;
  }
  std::vector<Binding> bindings;
  for (const language::Variable& variable : program.variables) {
    const auto id = static_cast<language::VariableId>(bindings.size());
    const bool is_array = variable.first_read || ends_unread[id];
    bindings.push_back({is_array ? Binding::Kind::tensor : Binding::Kind::none, dtype, id});
  }
  return bindings;
}

/// Gives, by variable, whether a flag names it.
std::vector<bool> apply_flags(Expression& expression, const ExpressionFlags& flags, DType dtype) {
  const std::vector<std::string>& names = expression.variables;
  std::vector<Binding>& bindings = expression.bindings;
  std::vector<bool> is_flagged(names.size());
  const auto set = [&](std::string_view flag, const std::string& name, Binding::Kind kind,
                       DType own) {
    const auto id = static_cast<size_t>(std::ranges::find(names, name) - names.begin());
    if (id == names.size()) refuse_choice(flag, name, names);
    if (is_flagged[id]) {
      throw std::invalid_argument(language::quoted(name) +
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
    set("--scalar", name, Binding::Kind::typed_scalar, dtype);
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
void widen_outputs(Expression& expression, const Program& program,
                   const std::vector<bool>& is_flagged) {
  const language::TypedProgram typed = type_program(program, expression.bindings, expression.sizes);
  for (size_t id = 0; id < is_flagged.size(); ++id) {
    if (!is_flagged[id] && !program.variables[id].first_read &&
        typed.value_dtypes[id] == DType::i64)
      expression.bindings[id].dtype = DType::i64;
  }
}

std::vector<bool> find_column_major(const Expression& expression, const ExpressionFlags& flags) {
  std::vector<std::string> matrices;
  std::vector<bool> is_named;
  for (size_t id = 0; id < expression.bindings.size(); ++id) {
    const std::string& name = expression.variables[id];
    const Binding& binding = expression.bindings[id];
    if (binding.is_tensor() && binding.shape.rank >= 2) matrices.push_back(name);
    is_named.push_back(std::ranges::count(flags.column_major, name) > 0);
  }
  for (const std::string& name : flags.column_major) {
    if (std::ranges::count(matrices, name) == 0)
      refuse_choice("the matrix in --column-major", name, matrices);
  }
  return is_named;
}

}  // namespace

Expression read_expression(const ExpressionFlags& flags, DType dtype) {
  const Program program =
      language::parse(flags.file ? read_source(*flags.file) : flags.text.value());
  Expression expression{program.is_elementwise, {}, default_bindings(program, dtype)};
  for (const language::Variable& variable : program.variables)
    expression.variables.push_back(variable.name);
  const std::vector<bool> is_flagged = apply_flags(expression, flags, dtype);
  if (!program.is_elementwise) {
    expression.sizes = give_shapes(program, flags.shapes, expression.bindings);
    expression.is_column_major = find_column_major(expression, flags);
    widen_outputs(expression, program, is_flagged);
  }
  expression.typed = type_program(program, expression.bindings, expression.sizes);
  return expression;
}

}  // namespace ocblas::dump
