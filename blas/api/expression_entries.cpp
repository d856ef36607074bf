// This file has the C functions that create, run and destroy expressions.

#include "blas/checks/checks.hpp"
#include "blas/runtime/registry.hpp"
#include "blas/runtime/shared_expression.hpp"

namespace ocblas::blas {
namespace {

/// An ocblas_expr_t stands for one of these.
struct CallersExpression : SharedExpression {
  using Id = ocblas_expr_t;
  static constexpr std::string_view kKind = "expression";

  using SharedExpression::SharedExpression;
};
using Expressions = Registry<CallersExpression>;

void create(const char* source, const char* cuda_functions, ocblas_expr_t* expr) {
  ocblas_expr_t& result = required(expr, "expr");
  result = Expressions::add(
      std::make_unique<CallersExpression>(&required(source, "source"), cuda_functions));
}

void call(ocblas_handle_t handle, ocblas_expr_t expr, int count, const ocblas_arg_t* args,
          Goal goal) {
  const Call call(handle);
  const Expressions::Pin expression = Expressions::find(expr, "expr");
  check_size("count", count);
  if (count > 0 && args == nullptr) refuse_null("args");
  expression->run(call, {args, static_cast<size_t>(count)}, goal);
}

}  // namespace
}  // namespace ocblas::blas

using namespace ocblas::blas;

ocblas_status_t ocblas_expr_create(const char* source, ocblas_expr_t* expr) {
  return guarded(__func__, [&] { create(source, nullptr, expr); });
}

ocblas_status_t ocblas_expr_create_with_cuda(const char* source, const char* cuda_functions,
                                             ocblas_expr_t* expr) {
  return guarded(__func__,
                 [&] { create(source, &required(cuda_functions, "cuda_functions"), expr); });
}

ocblas_status_t ocblas_expr_run(ocblas_handle_t handle, ocblas_expr_t expr, int count,
                                const ocblas_arg_t* args) {
  return guarded(__func__, [&] { call(handle, expr, count, args, Goal::run); });
}

ocblas_status_t ocblas_expr_prepare(ocblas_handle_t handle, ocblas_expr_t expr, int count,
                                    const ocblas_arg_t* args) {
  return guarded(__func__, [&] { call(handle, expr, count, args, Goal::prepare); });
}

ocblas_status_t ocblas_expr_destroy(ocblas_expr_t expr) {
  return guarded(__func__, [&] {
    if (expr != nullptr) Expressions::remove(expr);
  });
}
