#pragma once

#include "compiler/views/size_terms.hpp"

/// Scores hide a key by being -inf. This file tells such masks from the rest of their formula.
namespace ocblas::compiler {

/// Returns the scores as `select(visible, score, -inf)`, with all masks in that one condition, or
/// as they are if they have none. `cone` lists their pointwise nodes in order, and `dot` is the
/// product among them, on which no mask may depend.
Term with_masks_outside(Term scores, std::span<const NodeId> cone, NodeId dot, SizeTerms& terms);

}  // namespace ocblas::compiler
