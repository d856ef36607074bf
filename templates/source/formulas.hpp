#pragma once

#include <optional>
#include <span>

#include "templates/common/vocabulary.hpp"

/// These write math functions in terms of simpler ones, for the languages that lack them.
namespace ocblas::templates::source {

/// Writes an activation, its slope or a power in terms of C's math functions. It returns nothing
/// for other primitives.
std::optional<Term> over_c_functions(Primitive primitive, std::span<const Term> x);

/// Writes `expm1`, `log1p`, `erf`, `erfc`, `tanh` or `pow` to f32's precision, in terms of `exp`,
/// `log` and the `pow` of positive numbers.
Term over_shader_functions(Primitive primitive, std::span<const Term> x);

/// Returns a term that holds if the sign bit of an f32 or f64 is set.
Term has_sign_bit(Term x);

}  // namespace ocblas::templates::source
