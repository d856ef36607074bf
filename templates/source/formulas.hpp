#pragma once

#include <optional>
#include <span>

#include "templates/common/vocabulary.hpp"

/// Math functions written over simpler ones, for the languages that lack them.
namespace ocblas::templates::source {

/// An activation, its slope or a power, over C's math functions. Nothing for other primitives.
std::optional<Term> over_c_functions(Primitive primitive, std::span<const Term> x);

/// `expm1`, `log1p`, `erf`, `erfc`, `tanh` or `pow` to f32's precision, over `exp`, `log` and the
/// `pow` of positive numbers.
Term over_shader_functions(Primitive primitive, std::span<const Term> x);

/// Whether the sign bit of an f32 or f64 is set.
Term has_sign_bit(Term x);

}  // namespace ocblas::templates::source
