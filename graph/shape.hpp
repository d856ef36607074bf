#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "graph/view.hpp"

namespace ocblas::graph {

/// Stands for a size. Equal sizes have equal extents, so a program is scheduled once for all the
/// calls whose sizes agree in the same places.
using Extent = uint8_t;
inline constexpr Extent kOne = 0;
inline constexpr Extent kEmpty = 1;

/// A bit for each axis, counting from the last as a View does.
using AxisSet = uint8_t;

/// Where `axes` are once those in `dropped` are gone.
AxisSet without_axes(AxisSet axes, AxisSet dropped);

struct Shape {
  using Extents = std::array<Extent, kMaxRank>;

  /// Those whose size is not 1.
  AxisSet long_axes() const;
  bool is_empty() const;
  bool broadcasts_to(const Shape& other) const;
  /// With size 1 on these axes.
  Shape reduced_along(AxisSet axes) const;
  Shape without_axes(AxisSet dropped) const;
  /// With new axes of size 1 at these places, unless that makes too many.
  std::optional<Shape> with_axes(AxisSet inserted) const;

  /// Returns it without its leading axes of size 1, so that equal extents give equal shapes.
  Shape trimmed() const;

  auto operator<=>(const Shape&) const = default;

  Extents extents{};
  uint8_t rank = 0;
  AxisSet reduced = 0;  ///< the axes that reductions have left, and an output may leave out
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

/// The same elements, as Shape::with_axes sees them.
View with_axes(const View& view, AxisSet inserted);
/// With its rows and columns exchanged.
View transposed(View view);

/// The sizes of one call.
class Sizes {
 public:
  void clear() { count_ = 2; }
  /// Throws LanguageError if there are too many different sizes.
  Shape add(const View& view, int rank);

  int64_t operator[](Extent extent) const { return sizes_[extent]; }
  /// Row-major, at address 0. Throws LanguageError if it is too large for any memory.
  View dense(const Shape& shape, DType dtype) const;
  /// "(4, 5)"
  std::string describe(const Shape& shape) const;

 private:
  std::array<int64_t, 256> sizes_{1, 0};
  size_t count_ = 2;
};

}  // namespace ocblas::graph
