#pragma once

#include <span>

#include "templates/reduce/reducer.hpp"

/// These functions keep squares in range. A thread whose elements are far from 1 scales them by a
/// power of two that brings the largest near 2^20, and states are brought to one scale before they
/// are merged. An exponent is an s32: the exponent field of the largest element, in its place in
/// the float's top word.
namespace ocblas::templates::reduce {

/// Returns the exponent of no elements, and of those so small that their scale would overflow.
ptxgen::Value least_exponent(ptxgen::Builder& builder, ptxgen::Type real);

/// Returns the exponent whose scale is 1.
ptxgen::Value unscaled_exponent(ptxgen::Builder& builder, ptxgen::Type real);

ptxgen::Value exponent_of(std::span<const Chunk> chunks);

ptxgen::Value scale_of(ptxgen::Value exponent, ptxgen::Type real);

/// Returns the factor that takes a value from the scale of one exponent to that of a larger one. It
/// is 0 where it would be below the normal range.
ptxgen::Value scale_between(ptxgen::Value from, ptxgen::Value to, ptxgen::Type real);

}  // namespace ocblas::templates::reduce
