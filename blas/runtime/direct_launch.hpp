#pragma once

#include "blas/checks/regions.hpp"
#include "blas/runtime/invocation.hpp"
#include "blas/runtime/launch.hpp"
#include "templates/direct_plan.hpp"

namespace ocblas::blas {

/// Loads all of a plan's kernels, and then launches them if that is the goal. The regions are the
/// call's operands, which have been checked.
void run_plan(const Call& call, templates::DirectPlan& plan, std::span<const Region> regions,
              Goal goal = Goal::run);

}  // namespace ocblas::blas
