#pragma once

#include "templates/family.hpp"

namespace ocblas::templates::reduce {

/// This family computes graphs with reductions, all along the same axes.
const Family& family();

/// Plans one of the family's ops over other sizes and axes than those of its domain.
KernelLaunch& plan_over(const View& space, AxisSet axes, const FusedOp& op,
                        const OperandViews& operands, Planner& planner);

}  // namespace ocblas::templates::reduce
