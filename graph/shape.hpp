#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "graph/view.hpp"

/// This file defines symbolic shapes, and the sizes that a call gives them.
namespace ocblas::graph {

/// An extent stands for a size. Equal sizes have equal extents, so a program is scheduled once for
/// all the calls whose sizes agree in the same places.
using Extent = uint8_t;
inline constexpr Extent kOne = 0;
inline constexpr Extent kEmpty = 1;

/// This has a bit for each axis, counting from the last as a View does.
using AxisSet = uint8_t;

/// Returns where `axes` are once those in `dropped` are gone.
AxisSet without_axes(AxisSet axes, AxisSet dropped);

struct Shape {
  using Extents = std::array<Extent, kMaxRank>;

  /// Returns the axes whose size is not 1.
  AxisSet long_axes() const;
  bool is_empty() const;
  bool broadcasts_to(const Shape& other) const;
  /// Returns the shape with size 1 on these axes.
  Shape reduced_along(AxisSet axes) const;
  Shape without_axes(AxisSet dropped) const;
  /// Returns the shape with new axes of size 1 at these places, unless that makes too many.
  std::optional<Shape> with_axes(AxisSet inserted) const;

  /// Returns it without its leading axes of size 1, so that equal extents give equal shapes.
  Shape trimmed() const;

  auto operator<=>(const Shape&) const = default;

  Extents extents{};
  uint8_t rank = 0;
  /// Reductions have left these axes with size 1, and an output may leave them out.
  AxisSet reduced = 0;
};

std::optional<Shape> broadcast(const Shape& a, const Shape& b);

/// A domain is the indices that a node or a launch iterates over, with the axes that it reduces.
struct Domain {
  /// Returns true if the rows have no elements, however many rows there are.
  bool has_empty_rows() const {
    return shape.reduced_along(static_cast<AxisSet>(~axes)).is_empty();
  }

  auto operator<=>(const Domain&) const = default;

  Shape shape{};
  AxisSet axes = 0;
};

/// Returns a view of the same elements, with new axes as Shape::with_axes inserts them.
View with_axes(const View& view, AxisSet inserted);
/// Returns the view with its rows and columns exchanged.
View transposed(View view);

/// This holds the size that each extent stands for in one call.
class Sizes {
 public:
  void clear() { count_ = 2; }
  /// Throws ExpressionError if there are too many different sizes.
  Shape add(const View& view, int rank);
  Extent add(int64_t size);
  size_t count() const { return count_; }

  int64_t operator[](Extent extent) const { return sizes_[extent]; }
  /// Returns a row-major view at address 0. Throws ExpressionError if it is too large for any
  /// memory.
  View dense(const Shape& shape, DType dtype) const;
  /// Returns text such as "(4, 5)".
  std::string describe(const Shape& shape) const;

 private:
  std::array<int64_t, 256> sizes_{1, 0};
  size_t count_ = 2;
};

}  // namespace ocblas::graph
