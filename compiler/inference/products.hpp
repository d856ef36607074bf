#pragma once

#include <optional>
#include <span>

#include "compiler/inference/promotion.hpp"
#include "compiler/views/tensors.hpp"

/// This file has the types and shapes of the language's `@`.
namespace ocblas::compiler {

/// Returns the size that the right factor is summed over. The left one's is its last.
Extent inner_of_right(const Shape& right);

/// Returns nothing if the batches do not broadcast. Both have a rank of at least 1.
std::optional<Shape> product_shape(const Shape& left, const Shape& right);

/// Returns the array node, if the value is just what a tensor held when the call began.
std::optional<Term> tensor_under(const Typed& x);

/// Returns a factor in its own type if that is a float or a byte, and else in `dtype`.
Term stored_factor(const Typed& x, DType dtype);

/// Throws ExpressionError.
Typed product(Place place, std::span<const Typed> factors, const Contraction& contraction,
              Tensors& tensors, SizeTerms& terms);

}  // namespace ocblas::compiler
