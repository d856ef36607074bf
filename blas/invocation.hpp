#pragma once

#include <span>
#include <vector>

#include "blas/arguments.hpp"
#include "blas/handle.hpp"
#include "templates/elementwise/plan.hpp"

namespace ocblas::blas {

enum class Goal : uint8_t { prepare, run };

/// Runs one expression, for one thread at a time. A program mostly repeats its shapes, so what
/// follows from them alone is kept from call to call; memory is checked anew each time. A warm call
/// allocates nothing, unless it has hundreds of scalar terms.
class Invocation {
 public:
  explicit Invocation(Expression& expression) : expression_(expression), arguments_(expression) {}

  void run(const Call& call, std::span<const ocblas_arg_t> args, Goal goal);

 private:
  /// A stage that has work, as planned for the current shapes.
  struct Step {
    const Stage* stage;
    int64_t count;
    templates::elementwise::Spec spec;
    uint32_t blocks;
    templates::elementwise::Arguments arguments;
    std::vector<uint64_t> offsets;  ///< from each array's `data` to the address that is passed
  };

  void check_shapes() const;
  const Tensor& lead_of(const Stage& stage) const {
    return arguments_.tensor(stage.arrays[stage.inputs]);
  }
  void plan(int sm);
  void plan(Step& step, const Stage& stage, int sm) const;
  void perform(const Call& call, Step& step, Goal goal) const;

  Expression& expression_;
  Arguments arguments_;
  const Compiled* compiled_ = nullptr;
  std::vector<uint64_t> terms_;
  int planned_sm_ = 0;       ///< 0 while there is no plan for these arguments
  std::vector<Step> steps_;  ///< it never shrinks, so that their memory is used again
  size_t step_count_ = 0;
};

}  // namespace ocblas::blas
