#include "blas/checks.hpp"
#include "blas/expression_run.hpp"
#include "blas/registry.hpp"

// An ocblas_expr_t is only ever a key of the registry, so a stale one is refused.

namespace ocblas::blas {
namespace {

void create(const char* source, const char* cuda_functions, ocblas_expr_t* expr) {
  ocblas_expr_t& result = required(expr, "expr");
  const auto made = std::make_shared<Expression>(&required(source, "source"), cuda_functions);
  Registry<Expression>::instance().add(made.get(), made);
  result = reinterpret_cast<ocblas_expr_t>(made.get());
}

void call(ocblas_handle_t handle, ocblas_expr_t expr, int count, const ocblas_arg_t* args,
          Goal goal) {
  const Call call(handle);
  if (expr == nullptr) refuse_null("expr");
  check_size("count", count);
  if (count > 0 && args == nullptr) refuse_null("args");
  run_expression(call, *Registry<Expression>::instance().find(expr),
                 {args, static_cast<size_t>(count)}, goal);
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
    if (expr != nullptr) Registry<Expression>::instance().remove(expr);
  });
}
