#pragma once

#include "templates/family.hpp"

namespace ocblas::templates::elementwise {

/// This family computes graphs without reductions or products, over arrays of any layout.
const Family& family();

}  // namespace ocblas::templates::elementwise
