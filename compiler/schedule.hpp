#pragma once

#include <vector>

#include "compiler/fusion/fuse.hpp"
#include "compiler/passes/hoist_scalars.hpp"

namespace ocblas::compiler {

/// A schedule is an expression as compiled for one set of types, aliases and classes of sizes.
struct Schedule {
  HostTerms host;
  std::vector<ShapeRule> shape_rules;
  Partition fused;
  /// This has a launch for each reduction pass, for rows that are too few and too wide for one
  /// launch to go over them twice. It has no ops if it would be the same.
  Partition separate_passes{};
  /// If not, the ops are those of fuse_by_output_shape, and the largest must run first.
  bool is_ordered = true;
  Geometry geometry{};
};

}  // namespace ocblas::compiler
