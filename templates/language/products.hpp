#pragma once

#include "templates/language/promotion.hpp"
#include "templates/language/shape.hpp"

/// The language's `@`.
namespace ocblas::templates::language {

/// How a product's axes line up with its factors'.
struct Contraction {
  /// Of a product node, which keeps it in its constant and its position.
  static Contraction of(const Node& node);

  Shape shape;  ///< of the result
  Extent inner;
  bool has_rows;
  bool has_columns;
};

/// The size that the right factor is summed over. The left one's is its last.
Extent inner_of_right(const Shape& right);

/// Nothing if the batches do not broadcast. Both have a rank of at least 1.
std::optional<Shape> product_shape(const Shape& left, const Shape& right);

/// The array node, if the value is just what a tensor held when the call began.
std::optional<Term> tensor_under(const Typed& x);

/// Throws LanguageError.
Typed product(Place place, std::span<const Typed> factors, const Contraction& contraction);

}  // namespace ocblas::templates::language
