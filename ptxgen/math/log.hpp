#pragma once

#include "ptxgen/math/pair.hpp"

namespace ocblas::ptxgen::math {

/// log2 x to 10 bits beyond the type, for x >= 0 or NaN. In f32 the low part is up to 2^-12 of the
/// high one. Where that is not finite, the low part may be anything.
Pair precise_log2(Value x);

/// log(1 + x), for x from 0 to 1.
Value log1p_of_fraction(Value x);

/// log(u) within 2^-20, from both u and f = u - 1, of which the smaller must be exact.
Value log_for_half(Value u, Value f);

}  // namespace ocblas::ptxgen::math
