#pragma once

#include "compiler/inference/typed.hpp"
#include "graph/operations.hpp"

namespace ocblas::compiler {

/// An operation of untyped scalars: in f64, and for integers exactly in i64 as well.
Typed of_scalars(const Operation& operation, std::span<const Typed> x);

/// The power of two integer literals, if that is an integer of at most 2^64.
std::optional<Typed> literal_power(const Typed& base, const Typed& exponent);

/// Of two untyped integers. Like a product, it goes on in f64 past i64.
Typed shifted_left(const Typed& x, const Typed& count);

}  // namespace ocblas::compiler
