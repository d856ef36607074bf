#pragma once

#include "ptxgen/math/pair.hpp"

/// This file has the logarithms that other functions build on.
namespace ocblas::ptxgen::math {

/// Returns log(1 + x), for x from 0 to 1.
Value log1p_of_fraction(Value x);

/// Returns log(u) within 2^-20, from both u and f = u - 1, of which the smaller must be exact.
Value log_for_half(Value u, Value f);

}  // namespace ocblas::ptxgen::math
