#include "blas/checks.hpp"
#include "blas/registry.hpp"
#include "blas/shared_expression.hpp"

/// What an ocblas_expr_t points at.
struct ocblas_expr : ocblas::blas::SharedExpression {
  using SharedExpression::SharedExpression;
};

namespace ocblas::blas {
namespace {

void create(const char* source, const char* cuda_functions, ocblas_expr_t* expr) {
  ocblas_expr_t& result = required(expr, "expr");
  const auto made = std::make_shared<ocblas_expr>(&required(source, "source"), cuda_functions);
  Registry<ocblas_expr>::instance().add(made.get(), made);
  result = made.get();
}

void call(ocblas_handle_t handle, ocblas_expr_t expr, int count, const ocblas_arg_t* args,
          Goal goal) {
  const Call call(handle);
  if (expr == nullptr) refuse_null("expr");
  check_size("count", count);
  if (count > 0 && args == nullptr) refuse_null("args");
  Registry<ocblas_expr>::instance().find(expr)->run(call, {args, static_cast<size_t>(count)}, goal);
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
    if (expr != nullptr) Registry<ocblas_expr>::instance().remove(expr);
  });
}
