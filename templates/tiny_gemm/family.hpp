#pragma once

#include "templates/family.hpp"
#include "templates/gemm/layout.hpp"

namespace ocblas::templates::tiny_gemm {

/// This family has no anchors of its own. The gemm family hands it the problems that suit it.
const Family& family();

/// `op` is a product's subgraph, made for this family.
void plan_batch(const FusedOp& op, const gemm::Problem& problem, OperandViews& operands,
                Planner& planner);

}  // namespace ocblas::templates::tiny_gemm
