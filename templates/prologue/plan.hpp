#pragma once

#include "templates/kernel_launch.hpp"
#include "templates/prologue/tiling.hpp"

/// These plan the two kernels. Each adds no launch, and returns false, where its kernel cannot do
/// the work or another would be faster.
namespace ocblas::templates::prologue {

/// The operands are the weights' arrays, the rows, and the epilogue's arrays. Axis 0 of `result`
/// and of the latter has the columns, and that of the rows has k.
bool plan_multiply(const FusedOp& op, const Matrix& matrix, const View& result,
                   const OperandViews& operands, Planner& planner);

/// The operands are the weights' arrays, and then their copies, whose columns lie `pitch` apart.
bool plan_store(const FusedOp& op, const Matrix& matrix, int64_t pitch,
                const OperandViews& operands, Planner& planner);

}  // namespace ocblas::templates::prologue
