// Converts between the IR's types as the hardware does.

#pragma once

#include <cstdint>

#include "ptxgen/ir/matrix.hpp"

namespace ocblas::ptxgen::sim {

/// These return what PTX's `cvt` makes of these bits.
uint64_t converted(uint64_t bits, Type from, Type to);
uint64_t converted_toward_zero(uint64_t bits, Type from, Type to);

/// Rounds an f32 as `cvt.satfinite` does, which takes an infinity to the greatest number.
uint64_t to_fp8(uint64_t bits, MmaType to);
uint64_t e4m3_to_f16(uint64_t bits);

uint64_t fma_of_halves(uint64_t a, uint64_t b, uint64_t c, Type half);

}  // namespace ocblas::ptxgen::sim
