#pragma once

#include "templates/language/launches.hpp"

/// A product with one row or one column as a reduction, since no core of gemm reads memory as fast.
/// The inner axis takes the place of the result's axis of size 1.
namespace ocblas::templates::language {

/// The same launch with each product a sum, if it is such a one. Its arrays are the left factor,
/// the right ones, and then the epilogue's; the plan says which axis is summed. `launch` must have
/// no gates yet.
std::optional<Launch> as_sums(const Launch& launch);

}  // namespace ocblas::templates::language
