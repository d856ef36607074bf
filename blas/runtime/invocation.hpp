#pragma once

#include <span>
#include <vector>

#include "blas/runtime/arguments.hpp"
#include "blas/runtime/explanation.hpp"
#include "blas/runtime/handle.hpp"
#include "compiler/execution_plan.hpp"

namespace ocblas::blas {

using templates::Hardware;

enum class Goal : uint8_t { prepare, run };

/// Runs one expression, for one thread at a time. A program mostly repeats its shapes, so what
/// follows from them alone is kept from call to call; memory is checked anew each time. A warm call
/// allocates nothing, unless it has hundreds of scalar terms.
class Invocation {
 public:
  explicit Invocation(Expression& expression) : expression_(expression), arguments_(expression) {}

  void run(const Call& call, std::span<const ocblas_arg_t> args, Goal goal,
           Structures structures = {});
  /// Prepares the call, and returns the launches that a run would make.
  Explanation explain(const Call& call, std::span<const ocblas_arg_t> args);

 private:
  struct Claim;

  const compiler::CallTensors& tensors() const;
  void check_shapes() const;
  /// Returns false if the scalars need a schedule for any range.
  bool evaluate_terms(const Call& call, Goal goal);
  void plan(const Hardware& hardware);
  /// These return false, and have launched nothing, if a kernel's clusters are too large to run.
  bool perform(const Call& call, templates::KernelLaunch& launch, Goal goal,
               std::optional<Claim>& claim) const;
  bool perform_all(const Call& call, Goal goal);

  Expression& expression_;
  Arguments arguments_;
  /// Only an expression with views uses this.
  compiler::ResolvedGeometry geometry_;
  const compiler::Schedule* schedule_ = nullptr;
  /// `schedule_` was compiled for this range.
  compiler::ScalarRange range_ = compiler::ScalarRange::moderate;
  std::vector<uint64_t> terms_;
  /// This is empty while there is no plan for these arguments.
  std::optional<Hardware> planned_for_;
  /// The plan was made with this limit.
  int max_cluster_blocks_ = 1;
  compiler::ExecutionPlan plan_;
  /// Each variable has the code here by which a bad index is reported, or 0 until it needs one.
  std::vector<uint32_t> codes_;
};

}  // namespace ocblas::blas
