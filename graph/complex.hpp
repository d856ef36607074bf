#pragma once

#include <optional>

#include "graph/term.hpp"

/// This file does complex arithmetic on pairs of real terms. So the host can fold it, reductions
/// stay real, and only arrays, products and what is stored have a complex type.
namespace ocblas::graph {

/// Both parts are f32, or both are f64. A real number has no imaginary part, and not one of 0, so
/// that it scales each part of a complex one by itself, and makes no NaN of an infinity.
struct Parts {
  Term imaginary_or_zero() const;

  Term real;
  std::optional<Term> imaginary{};
};

/// Takes a term of any type apart.
Parts parts_of(Term x);
/// Returns the one term of a complex type that has these parts.
Term joined(const Parts& x);

Parts negated(const Parts& x);
Parts sum_of(const Parts& a, const Parts& b);
/// Returns a b + c. It rounds as the IR's complex values do.
Parts product_of(const Parts& a, const Parts& b, const std::optional<Parts>& c = {});
/// These three overflow or underflow only where their results do.
Parts quotient_of(const Parts& a, const Parts& b);
Term magnitude_of(const Parts& x);
Parts exponential_of(const Parts& x);

}  // namespace ocblas::graph
