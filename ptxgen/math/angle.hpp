#pragma once

#include "ptxgen/math/math.hpp"
#include "ptxgen/math/pair.hpp"

namespace ocblas::ptxgen::math {

/// An angle as quadrant * pi/2 + rest.
struct Angle {
  Value quadrant;  ///< s32; only its two low bits count
  Pair rest;       ///< within 0.791 of zero; NaN for an infinite angle
};

/// For any x >= 0, with the rest right to the type's precision even beside a multiple of pi/2.
Angle reduce_angle(Value x, Accuracy accuracy);

}  // namespace ocblas::ptxgen::math
