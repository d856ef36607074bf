#pragma once

#include <span>

#include "templates/language/promotion.hpp"
#include "templates/language/shape.hpp"

/// The language's reductions, and the composites that are made of them.
namespace ocblas::templates::language {

/// What is reduced.
struct Along {
  /// Of a reduction node, which keeps it in its constant and its position.
  static Along of(const Node& node);

  /// Whether its rows have no elements, however many rows there are.
  bool has_nothing() const { return shape.reduced_along(static_cast<AxisSet>(~axes)).is_empty(); }

  Shape shape;  ///< of the operand
  AxisSet axes;
};

struct Reduction {
  std::string_view name;
  std::string_view parameters;
  size_t arity;
  Typed (*define)(Promotion& promotion, std::span<const Typed> x, const Along& along);
  bool is_composite = false;  ///< it gives its operand's shape, and its default axis is the last
};

/// In the type of `x`. Rows of one element need no kernel, nor do sums of nothing.
Term reduce(Primitive primitive, Term x, const Along& along);

/// An integer becomes an untyped real.
Typed as_real(const Typed& x);

std::span<const Reduction> all_reductions();

/// Null if there is none of that name.
const Reduction* find_reduction(std::string_view name);

}  // namespace ocblas::templates::language
