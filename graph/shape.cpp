#include "graph/shape.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "graph/error.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::graph {
namespace {

bool has(AxisSet axes, size_t axis) { return (axes >> axis & 1) != 0; }

template <class T>
std::array<T, kMaxRank> spread(const std::array<T, kMaxRank>& values, AxisSet inserted, T filler) {
  std::array<T, kMaxRank> result;
  for (size_t axis = 0, from = 0; axis < kMaxRank; ++axis)
    result[axis] = has(inserted, axis) ? filler : values[from++];
  return result;
}

size_t rank_of(const std::array<int64_t, kMaxRank>& sizes) {
  size_t rank = kMaxRank;
  while (rank > 0 && sizes[rank - 1] == 1) --rank;
  return rank;
}

}  // namespace

AxisSet without_axes(AxisSet axes, AxisSet dropped) {
  unsigned result = 0;
  for (size_t axis = kMaxRank; axis-- > 0;) {
    if (!has(dropped, axis)) result = result << 1 | (has(axes, axis) ? 1U : 0U);
  }
  return static_cast<AxisSet>(result);
}

AxisSet Shape::long_axes() const {
  unsigned axes = 0;
  for (size_t axis = 0; axis < kMaxRank; ++axis) axes |= (extents[axis] == kOne ? 0U : 1U) << axis;
  return static_cast<AxisSet>(axes);
}

Shape Shape::trimmed() const {
  return {extents, static_cast<uint8_t>(std::bit_width(long_axes()))};
}

bool Shape::is_empty() const { return std::ranges::find(extents, kEmpty) != extents.end(); }

bool Shape::broadcasts_to(const Shape& other) const {
  return std::ranges::equal(extents, other.extents,
                            [](Extent own, Extent its) { return own == kOne || own == its; });
}

Shape Shape::reduced_along(AxisSet axes) const {
  Shape result = *this;
  for (size_t axis = 0; axis < kMaxRank; ++axis) {
    if (has(axes, axis)) result.extents[axis] = kOne;
  }
  result.reduced |= axes;
  return result;
}

Shape Shape::without_axes(AxisSet dropped) const {
  Shape result{.reduced = graph::without_axes(reduced, dropped)};
  for (size_t axis = 0; axis < rank; ++axis) {
    if (!has(dropped, axis)) result.extents[result.rank++] = extents[axis];
  }
  return result;
}

std::optional<Shape> Shape::with_axes(AxisSet inserted) const {
  const int count = std::min<int>(rank + std::popcount(inserted), kMaxRank);
  const Shape result{spread(extents, inserted, kOne), static_cast<uint8_t>(count), inserted};
  if (std::popcount(result.long_axes()) != std::popcount(long_axes())) return std::nullopt;
  return result;
}

std::optional<Shape> broadcast(const Shape& a, const Shape& b) {
  Shape both{{}, std::max(a.rank, b.rank)};
  std::ranges::transform(a.extents, b.extents, both.extents.begin(),
                         [](Extent x, Extent y) { return std::max(x, y); });
  both.reduced = static_cast<AxisSet>((a.reduced | b.reduced) & ~both.long_axes());
  return a.broadcasts_to(both) && b.broadcasts_to(both) ? std::optional(both) : std::nullopt;
}

View with_axes(const View& view, AxisSet inserted) {
  const std::array<int64_t, kMaxRank> sizes = spread<int64_t>(view.sizes, inserted, 1);
  return {view.address, view.dtype, rank_of(sizes), sizes,
          spread<int64_t>(view.strides, inserted, 0)};
}

View transposed(View view) {
  std::swap(view.sizes[0], view.sizes[1]);
  std::swap(view.strides[0], view.strides[1]);
  view.rank = rank_of(view.sizes);
  return view;
}

Extent Sizes::add(int64_t size) {
  const auto known = std::span(sizes_).first(count_);
  const auto place = static_cast<size_t>(std::ranges::find(known, size) - known.begin());
  if (place == sizes_.size()) {
    throw ExpressionError(
        ExpressionError::Kind::too_large,
        format_text("the tensors have more than {} different sizes, which is the limit",
                    place - 2));
  }
  if (place == count_) sizes_[count_++] = size;
  return static_cast<Extent>(place);
}

Shape Sizes::add(const View& view, int rank) {
  Shape shape{.rank = static_cast<uint8_t>(rank)};
  for (size_t axis = 0; axis < view.rank; ++axis) shape.extents[axis] = add(view.sizes[axis]);
  return shape;
}

View Sizes::dense(const Shape& shape, DType dtype) const {
  constexpr int64_t kMaxElements = int64_t{1} << 52;
  View view{0, dtype, 0, {}, {}};
  int64_t count = 1;
  for (size_t axis = 0; axis < kMaxRank; ++axis) {
    view.sizes[axis] = sizes_[shape.extents[axis]];
    if (view.sizes[axis] != 1) view.strides[axis] = count;
    if (__builtin_mul_overflow(count, view.sizes[axis], &count) || count > kMaxElements) {
      throw ExpressionError(
          ExpressionError::Kind::too_large,
          format_text("a value of shape {} has more than 2^52 elements, which is the limit",
                      describe(shape)));
    }
  }
  view.rank = rank_of(view.sizes);
  return view;
}

std::string Sizes::describe(const Shape& shape) const {
  std::vector<int64_t> sizes;
  for (size_t axis = shape.rank; axis-- > 0;) sizes.push_back(sizes_[shape.extents[axis]]);
  return format_text("({})", fmt::join(sizes, ", "));
}

}  // namespace ocblas::graph
