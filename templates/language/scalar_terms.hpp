#pragma once

#include "templates/language/typed.hpp"
#include "templates/operations.hpp"

namespace ocblas::templates::language {

/// An operation of untyped scalars: in f64, and for integers exactly in i64 as well.
Typed of_scalars(const Operation& operation, std::span<const Typed> x);

/// The power of two integer literals, if that is an i64.
std::optional<Typed> literal_power(const Typed& base, const Typed& exponent);

}  // namespace ocblas::templates::language
