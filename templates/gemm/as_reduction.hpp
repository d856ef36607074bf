#pragma once

#include <optional>

#include "templates/family.hpp"
#include "templates/gemm/layout.hpp"

/// A product with one row or one column is also a reduction, which reads memory faster than any
/// matrix core. The inner axis then takes the place of the result's axis of size 1.
namespace ocblas::templates::gemm {

/// Returns the same subgraph with each product as a sum, if it has one row or one column.
std::optional<Subgraph> as_reduction(const Subgraph& products);

/// `op` is made from what as_reduction returned, and `operands` are those of the products.
KernelLaunch& plan_as_reduction(const FusedOp& op, OperandViews& operands, const Problem& problem,
                                Planner& planner);

}  // namespace ocblas::templates::gemm
