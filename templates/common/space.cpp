#include "templates/common/space.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace ocblas::templates {
namespace {

/// Lists the axes that are longer than 1 by rising stride, and returns their number.
size_t sort_axes(const View& view, std::array<size_t, kMaxRank>& axes) {
  size_t count = 0;
  for (size_t axis = 0; axis < view.rank; ++axis) {
    if (view.sizes[axis] == 1) continue;
    size_t place = count++;
    for (; place > 0 && std::abs(view.strides[axes[place - 1]]) > std::abs(view.strides[axis]);
         --place) {
      axes[place] = axes[place - 1];
    }
    axes[place] = axis;
  }
  return count;
}

}  // namespace

Space::Space(const View& lead, std::span<const View* const> views) : operand_count(views.size()) {
  const std::span<Operand> all(storage.data(), operand_count);
  for (size_t i = 0; i < all.size(); ++i)
    all[i] = {views[i]->address, bytes_of(views[i]->dtype), {}};

  std::array<size_t, kMaxRank> axes;
  for (const size_t axis : std::span(axes.data(), sort_axes(lead, axes))) {
    const int64_t size = lead.sizes[axis];
    const bool flips = lead.strides[axis] < 0;
    bool merges = rank > 0;
    for (size_t i = 0; i < all.size(); ++i) {
      const int64_t stride = views[i]->strides[axis];
      if (flips) all[i].address += static_cast<uint64_t>(stride * (size - 1) * all[i].bytes);
      all[i].strides[rank] = flips ? -stride : stride;
      merges = merges && all[i].strides[rank] == all[i].strides[rank - 1] * sizes[rank - 1];
    }
    if (merges) {
      sizes[rank - 1] *= size;
    } else {
      sizes[rank++] = size;
    }
  }
  if (rank > 0) return;
  sizes[rank++] = 1;
  for (Operand& operand : all) operand.strides[0] = 1;
}

int64_t Space::count() const {
  int64_t product = 1;
  for (size_t axis = 0; axis < rank; ++axis) product *= sizes[axis];
  return product;
}

// The leading operand has no element twice, so the count is no more than its reach.
bool Space::is_wide() const {
  return std::ranges::any_of(operands(), [&](const Operand& operand) {
    int64_t reach = 1;
    for (size_t axis = 0; axis < rank; ++axis)
      reach += std::abs(operand.strides[axis]) * (sizes[axis] - 1);
    return reach > std::numeric_limits<int32_t>::max();
  });
}

}  // namespace ocblas::templates
