#pragma once

#include <string>

#include "ptxgen/kernel.hpp"
#include "templates/elementwise/spec.hpp"

namespace ocblas::templates::elementwise {

std::string entry_name(const Spec& spec);

/// The kernel takes n, the scalars, the input arrays and the output, as the C function does. It
/// needs blocks_for(spec, n) blocks.
ptxgen::Kernel emit(const Spec& spec);

}  // namespace ocblas::templates::elementwise
