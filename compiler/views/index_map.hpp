#pragma once

#include <variant>

#include "compiler/views/tensors.hpp"

/// An index map says which element of a value each element of its view is.
namespace ocblas::compiler {

/// This picks elements along one of the value's axes: start + step * i + index.
struct Pick {
  Term start;
  Term step;
  /// i is the position along this axis of the view. Without one, it is 0.
  std::optional<size_t> to{};
  /// This i64 broadcasts to the view's shape, and is in range.
  std::optional<Term> index{};
};

/// A selection has a pick for each of the value's axes, from the last.
using Selection = std::vector<Pick>;

/// Each of these pairs is some long axes of the value, and those of the view that hold the same
/// elements in the same order.
struct Regrouping {
  Shape source;
  std::vector<std::pair<AxisSet, AxisSet>> groups;
};

struct IndexMap {
  /// This is the view's.
  Shape shape;
  std::variant<Selection, Regrouping> rule;
};

/// This is where a view's elements lie: by its strides, and then `further` if they cannot say it
/// all.
struct Placement {
  Strides strides;
  Term further;
};

/// `source` may have size 1 on axes along which it is broadcast, and the result then has too.
Placement place(const IndexMap& map, const Strides& source, Tensors& tensors, SizeTerms& terms);

/// Returns the selection that keeps every element of a value of this rank, `shift` axes further up.
Selection all_of_rank(size_t rank, SizeTerms& terms, size_t shift = 0);

/// Both shapes have as many elements, and at least one.
Regrouping regrouping(const Shape& source, const Shape& view, SizeTerms& terms);

}  // namespace ocblas::compiler
