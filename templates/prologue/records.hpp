#pragma once

#include "templates/kernel_launch.hpp"
#include "templates/prologue/tiling.hpp"

namespace ocblas::templates::prologue {

/// Gives the spec the records of each large tensor that lies so, and of which its lanes would else
/// have short loads. The spec has its tile.
void choose_records(const Matrix& matrix, const OperandViews& operands, const Planner& planner,
                    Spec& spec);

}  // namespace ocblas::templates::prologue
