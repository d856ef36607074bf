#pragma once

#include "ptxgen/math/math.hpp"
#include "ptxgen/math/pair.hpp"

/// This file has the argument reduction for sin, cos and tan.
namespace ocblas::ptxgen::math {

/// The angle is quadrant * pi/2 + rest.
struct Angle {
  /// This is an s32, of which only the two low bits count.
  Value quadrant;
  /// This is within 0.791 of zero, or NaN for an infinite angle.
  Pair rest;
};

/// Reduces any x >= 0. The rest is right to the type's precision even beside a multiple of pi/2.
Angle reduce_angle(Value x, Accuracy accuracy);

}  // namespace ocblas::ptxgen::math
