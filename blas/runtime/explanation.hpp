#pragma once

#include <string>
#include <vector>

#include "compiler/execution_plan.hpp"

/// This file describes a plan to the user.
namespace ocblas::blas {

struct Explanation {
  /// The fields are those of ocblas_launch_t.
  struct Launch {
    std::string kernel;
    std::string summary;
    std::string text;
    int64_t blocks;
    int block_threads;
  };

  std::vector<Launch> launches;
  size_t scratch_bytes = 0;
};

/// Generates each kernel again, since a loaded one does not keep its text.
Explanation explanation_of(const compiler::ExecutionPlan& plan);

}  // namespace ocblas::blas
