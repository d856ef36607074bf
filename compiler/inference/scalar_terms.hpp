#pragma once

#include "compiler/inference/typed.hpp"
#include "graph/operations.hpp"

/// This file has the arithmetic of untyped scalars.
namespace ocblas::compiler {

/// Applies an operation to untyped scalars in f64, and for integers exactly in i64 as well.
Typed of_scalars(const Operation& operation, std::span<const Typed> x);

/// Raises one integer literal to another, if the result is an integer of at most 2^64.
std::optional<Typed> literal_power(const Typed& base, const Typed& exponent);

/// Shifts one untyped integer by another. Like a product, the result goes on in f64 past i64.
Typed shifted_left(const Typed& x, const Typed& count);

}  // namespace ocblas::compiler
