#pragma once

#include <list>
#include <mutex>

#include "blas/runtime/invocation.hpp"

namespace ocblas::blas {

/// An expression that any number of threads may run at once.
class SharedExpression {
 public:
  explicit SharedExpression(const char* source, const char* cuda_functions = nullptr,
                            UniformScalars uniform_scalars = {})
      : expression_(source, cuda_functions, uniform_scalars) {}

  void run(const Call& call, std::span<const ocblas_arg_t> args, Goal goal = Goal::run) {
    Turn turn(*this);
    turn.held.front().run(call, args, goal);
  }

 private:
  /// Holds one of the invocations for a scope.
  struct Turn {
    explicit Turn(SharedExpression& its_owner) : owner(its_owner) {
      const std::lock_guard lock(owner.mutex_);
      if (owner.idle_.empty()) owner.idle_.emplace_front(owner.expression_);
      held.splice(held.begin(), owner.idle_, owner.idle_.begin());
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      const std::lock_guard lock(owner.mutex_);
      owner.idle_.splice(owner.idle_.begin(), held);
    }

    SharedExpression& owner;
    std::list<Invocation> held;
  };

  Expression expression_;
  std::mutex mutex_;
  std::list<Invocation> idle_;  ///< as many as threads have ever run it at once
};

}  // namespace ocblas::blas
