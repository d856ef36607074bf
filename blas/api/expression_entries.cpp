// This file has the C functions that create, describe, run and destroy expressions.

#include "blas/checks/checks.hpp"
#include "blas/runtime/registry.hpp"
#include "blas/runtime/shared_expression.hpp"
#include "compiler/frontend/advice.hpp"

namespace ocblas::blas {
namespace {

/// An ocblas_expr_t stands for one of these.
struct CallersExpression : SharedExpression {
  using Id = ocblas_expr_t;
  static constexpr std::string_view kKind = "expression";

  CallersExpression(const char* source, const char* cuda_functions, std::string_view result_name)
      : SharedExpression(source, cuda_functions, {}, result_name) {
    for (const compiler::Variable& variable : expression().variables())
      variables.push_back({variable.name.c_str(), variable.first_read ? 1 : 0, 0});
    for (const compiler::Statement& statement : expression().statements())
      ++variables[statement.target].assignments;
  }

  std::vector<ocblas_variable_t> variables;
};
using Expressions = Registry<CallersExpression>;

void create(const char* source, const char* cuda_functions, std::string_view result_name,
            ocblas_expr_t* expr) {
  ocblas_expr_t& result = required(expr, "expr");
  result = Expressions::add(std::make_unique<CallersExpression>(&required(source, "source"),
                                                                cuda_functions, result_name));
}

std::span<const ocblas_arg_t> checked_args(std::string_view name, int count,
                                           const ocblas_arg_t* args) {
  check_size("count", count);
  if (count > 0 && args == nullptr) refuse_null(name);
  return {args, static_cast<size_t>(count)};
}

void call(ocblas_handle_t handle, ocblas_expr_t expr, int count, const ocblas_arg_t* args,
          Goal goal) {
  const Call call(handle);
  const Expressions::Pin expression = Expressions::find(expr, "expr");
  expression->run(call, checked_args("args", count, args), goal);
}

void infer(Expression& expression, std::span<const ocblas_arg_t> inputs, const char* name,
           ocblas_tensor_t& result) {
  const std::optional<compiler::VariableId> id = expression.find(name);
  if (!id || !expression.variables()[*id].is_assigned) {
    throw Refusal(OCBLAS_STATUS_INVALID_VALUE,
                  "the expression does not assign to " + compiler::quoted(name));
  }
  Arguments arguments(expression);
  arguments.bind_shapes(inputs);
  compiler::ResolvedGeometry geometry;
  const auto& [dtype, shape, guards] =
      expression.result_type(arguments.bindings(), arguments, *id, geometry);
  const graph::View view = geometry.sizes().dense(shape, dtype);
  result.dtype = static_cast<int32_t>(dtype);
  result.rank = shape.rank;
  int64_t stride = 1;
  for (size_t axis = 0, place = shape.rank; place-- > 0; stride *= view.sizes[axis++]) {
    result.shape[place] = view.sizes[axis];
    result.strides[place] = stride;
  }
}

}  // namespace
}  // namespace ocblas::blas

using namespace ocblas::blas;

ocblas_status_t ocblas_expr_create(const char* source, ocblas_expr_t* expr) {
  return guarded(__func__, [&] { create(source, nullptr, {}, expr); });
}

ocblas_status_t ocblas_expr_create_with_cuda(const char* source, const char* cuda_functions,
                                             ocblas_expr_t* expr) {
  return guarded(__func__,
                 [&] { create(source, &required(cuda_functions, "cuda_functions"), {}, expr); });
}

ocblas_status_t ocblas_expr_create_returning(const char* source, const char* cuda_functions,
                                             const char* name, ocblas_expr_t* expr) {
  return guarded(__func__, [&] {
    if (required(name, "name") == '\0') throw Refusal(OCBLAS_STATUS_INVALID_VALUE, "name is empty");
    create(source, cuda_functions, name, expr);
  });
}

ocblas_status_t ocblas_expr_get_variables(ocblas_expr_t expr, int* count,
                                          const ocblas_variable_t** variables) {
  return guarded(__func__, [&] {
    const Expressions::Pin expression = Expressions::find(expr, "expr");
    int& size = required(count, "count");
    required(variables, "variables") = expression->variables.data();
    size = static_cast<int>(expression->variables.size());
  });
}

ocblas_status_t ocblas_expr_has_views(ocblas_expr_t expr, int* has_views) {
  return guarded(__func__, [&] {
    const Expressions::Pin expression = Expressions::find(expr, "expr");
    required(has_views, "has_views") = expression->expression().has_views() ? 1 : 0;
  });
}

ocblas_status_t ocblas_expr_infer(ocblas_expr_t expr, int count, const ocblas_arg_t* inputs,
                                  const char* name, ocblas_tensor_t* result) {
  return guarded(__func__, [&] {
    const Expressions::Pin expression = Expressions::find(expr, "expr");
    infer(expression->expression(), checked_args("inputs", count, inputs), &required(name, "name"),
          required(result, "result"));
  });
}

ocblas_status_t ocblas_expr_run(ocblas_handle_t handle, ocblas_expr_t expr, int count,
                                const ocblas_arg_t* args) {
  return guarded(__func__, [&] { call(handle, expr, count, args, Goal::run); });
}

ocblas_status_t ocblas_expr_prepare(ocblas_handle_t handle, ocblas_expr_t expr, int count,
                                    const ocblas_arg_t* args) {
  return guarded(__func__, [&] { call(handle, expr, count, args, Goal::prepare); });
}

ocblas_status_t ocblas_expr_explain(ocblas_handle_t handle, ocblas_expr_t expr, int count,
                                    const ocblas_arg_t* args, ocblas_launch_visitor_t visit,
                                    void* context, size_t* scratch_bytes) {
  return guarded(__func__, [&] {
    size_t& bytes = required(scratch_bytes, "scratch_bytes");
    const Explanation explanation =
        Expressions::find(expr, "expr")->explain(Call(handle), checked_args("args", count, args));
    bytes = explanation.scratch_bytes;
    for (const Explanation::Launch& each : explanation.launches) {
      const ocblas_launch_t launch{each.kernel.c_str(), each.summary.c_str(), each.text.c_str(),
                                   each.blocks, each.block_threads};
      if (visit != nullptr) visit(context, &launch);
    }
  });
}

ocblas_status_t ocblas_expr_destroy(ocblas_expr_t expr) {
  return guarded(__func__, [&] {
    if (expr != nullptr) Expressions::remove(expr);
  });
}
