#pragma once

#include "templates/gemm/layout.hpp"
#include "templates/hardware.hpp"

namespace ocblas::templates::gemm {

/// Returns the view to copy a factor to first, at address 0, if the fastest kernel cannot read it
/// in place and the product is large enough to repay the copy. `factor` indexes the problem's
/// views.
std::optional<View> repacked(const Problem& problem, size_t factor, const Hardware& hardware);

}  // namespace ocblas::templates::gemm
