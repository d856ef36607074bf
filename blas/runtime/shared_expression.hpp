#pragma once

#include <list>
#include <mutex>

#include "blas/runtime/invocation.hpp"

namespace ocblas::blas {

/// This is an expression that any number of threads may run at once.
class SharedExpression {
 public:
  explicit SharedExpression(const char* source, const char* cuda_functions = nullptr,
                            UniformScalars uniform_scalars = {}, std::string_view result_name = {})
      : expression_(source, cuda_functions, uniform_scalars, result_name) {}

  Expression& expression() { return expression_; }

  void run(const Call& call, std::span<const ocblas_arg_t> args, Goal goal = Goal::run,
           Structures structures = {}) {
    Lease lease(*this);
    lease.held.front().run(call, args, goal, structures);
  }

  Explanation explain(const Call& call, std::span<const ocblas_arg_t> args) {
    Lease lease(*this);
    return lease.held.front().explain(call, args);
  }

 private:
  /// Holds one of the invocations for a scope.
  struct Lease {
    explicit Lease(SharedExpression& its_owner) : owner(its_owner) {
      const std::lock_guard lock(owner.mutex_);
      if (owner.idle_.empty()) owner.idle_.emplace_front(owner.expression_);
      held.splice(held.begin(), owner.idle_, owner.idle_.begin());
    }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() {
      const std::lock_guard lock(owner.mutex_);
      owner.idle_.splice(owner.idle_.begin(), held);
    }

    SharedExpression& owner;
    std::list<Invocation> held;
  };

  Expression expression_;
  std::mutex mutex_;
  /// There are as many invocations as threads have ever run the expression at once.
  std::list<Invocation> idle_;
};

}  // namespace ocblas::blas
