#include "compiler/inference/typing.hpp"

#include <algorithm>
#include <set>

#include "compiler/frontend/advice.hpp"
#include "compiler/inference/interpreter.hpp"
#include "ptxgen/float_environment.hpp"

namespace ocblas::compiler {
namespace {

using Bindings = std::span<const Binding>;

void check_names(const Ast& ast, Bindings bindings) {
  for (size_t id = 0; id < bindings.size(); ++id) {
    const Variable& variable = ast.variables[id];
    const bool is_bound = bindings[id].kind != Binding::Kind::none;
    if (variable.first_read && !is_bound) {
      fail(*variable.first_read, format_text("{} is missing from the arguments{}",
                                             quoted(variable.name), advice_on_name(variable.name)));
    }
    if (!variable.first_read && is_bound && !bindings[id].is_tensor()) {
      throw ExpressionError(
          ExpressionError::Kind::invalid,
          quoted(variable.name) +
              " is bound to a scalar that is never read; an output needs a tensor");
    }
  }
}

void check_all_used(const Ast& ast, Bindings bindings) {
  for (const Statement& statement : ast.statements) {
    if (statement.is_read || bindings[statement.target].is_tensor()) continue;
    fail(statement.place,
         quoted(ast.variables[statement.target].name) +
             " is computed and never used; bind a tensor to it to make it an output");
  }
}

/// If all that an output is computed from broadcasts to it, every value on the way does too.
std::vector<ShapeRule> shape_rules(const Ast& ast, Bindings bindings) {
  std::vector<ShapeRule> rules;
  std::vector<std::set<VariableId>> sources_of_temporary(bindings.size());
  for (const Statement& statement : ast.statements) {
    std::set<VariableId> sources;
    for (const AstNode& node : statement.nodes) {
      if (node.kind != AstNode::Kind::variable) continue;
      if (bindings[node.variable].is_tensor()) sources.insert(node.variable);
      sources.insert(sources_of_temporary[node.variable].begin(),
                     sources_of_temporary[node.variable].end());
    }
    if (bindings[statement.target].is_tensor()) {
      rules.push_back({statement.target, {sources.begin(), sources.end()}, statement.place});
    } else {
      sources_of_temporary[statement.target] = std::move(sources);
    }
  }
  return rules;
}

}  // namespace

void check_tensor_count(size_t count) {
  if (count <= kMaxTensors) return;
  throw ExpressionError(
      ExpressionError::Kind::too_large,
      format_text("{} tensors are bound, and the limit is {}", count, kMaxTensors));
}

TypedGraph infer(const Ast& ast, const CallFacts& call, ScalarRange range) {
  const Bindings bindings = call.bindings;
  check_tensor_count(static_cast<size_t>(std::ranges::count_if(bindings, &Binding::is_tensor)));
  check_names(ast, bindings);
  check_all_used(ast, bindings);
  const ptxgen::DefaultFloatEnvironment environment;
  TypedGraph result;
  result.conditions.range = range;
  if (ast.is_elementwise) result.shape_rules = shape_rules(ast, bindings);
  Interpreter interpreter(result, ast, call);
  for (const Statement& statement : ast.statements) interpreter.run(statement);
  interpreter.finish();
  interpreter.check_refusals();
  interpreter.share_logsumexps();
  return result;
}

ResultType infer_result(const Ast& ast, const CallFacts& call, VariableId name) {
  check_names(ast, call.bindings);
  const ptxgen::DefaultFloatEnvironment environment;
  TypedGraph typed;
  Interpreter interpreter(typed, ast, call);
  const Statement& last =
      *std::ranges::find(ast.statements.rbegin(), ast.statements.rend(), name, &Statement::target);
  for (const Statement* statement = ast.statements.data();; ++statement) {
    const auto [value, shaped] = interpreter.run(*statement);
    if (statement != &last) continue;
    check_result_not_crossed(last, shaped.kept, call.bindings[name].shape);
    const DType dtype = value.is_bool()    ? DType::boolean
                        : value.is_float() ? *value.dtype
                                           : common_type({&value, 1});
    return {value.is_complex() ? complex_dtype(dtype) : dtype,
            shaped.shape.without_axes(shaped.kept.axes), interpreter.terms().finish({}, {})};
  }
}

std::vector<Shape> infer_shapes(const Ast& ast, Bindings bindings, Sizes& sizes) {
  check_names(ast, bindings);
  const ptxgen::DefaultFloatEnvironment environment;
  TypedGraph typed;
  Interpreter interpreter(typed, ast, {bindings, sizes});
  std::vector<Shape> shapes;
  shapes.reserve(ast.statements.size());
  for (const Statement& statement : ast.statements)
    shapes.push_back(interpreter.run(statement).shaped.shape);
  sizes = interpreter.terms().sizes();
  return shapes;
}

}  // namespace ocblas::compiler
