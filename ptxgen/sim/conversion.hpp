// Converts between the IR's types as the hardware does.

#pragma once

#include <cstdint>

#include "ptxgen/ir/type.hpp"

namespace ocblas::ptxgen::sim {

/// These return what PTX's `cvt` makes of these bits.
uint64_t converted(uint64_t bits, Type from, Type to);
uint64_t converted_toward_zero(uint64_t bits, Type from, Type to);

}  // namespace ocblas::ptxgen::sim
