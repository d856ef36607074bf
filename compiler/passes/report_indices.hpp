#pragma once

#include "compiler/inference/typing.hpp"

namespace ocblas::compiler {

/// Replaces the marks on gathered values by reports, where those values are stored, reduced or
/// multiplied. A bad index is so reported only if no `where` discards what it gave.
void report_bad_indices(TypedGraph& typed);

}  // namespace ocblas::compiler
