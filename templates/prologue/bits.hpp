#pragma once

#include "templates/prologue/tiling.hpp"

namespace ocblas::templates::prologue {

/// These are the low bits of k or of a column that each move along one axis.
class Bits {
 public:
  /// If tiles may overlap, the last axis need not be a multiple of their side.
  Bits(const View& space, Axes axes, bool may_overlap) : space_(space), axes_(axes) {
    for (size_t axis = axes.first; axis < axes.first + axes.rank; ++axis) {
      const auto size = static_cast<uint64_t>(space.sizes[axis]);
      const bool is_free = may_overlap && axis + 1 == axes.first + axes.rank;
      count += is_free ? static_cast<int>(std::bit_width(size)) - 1 : std::countr_zero(size);
      if (!std::has_single_bit(size)) break;
    }
  }

  int64_t offset_of(const View& view, int64_t position) const {
    int64_t offset = 0;
    for (size_t axis = axes_.first; axis < axes_.first + axes_.rank; ++axis) {
      offset += position % space_.sizes[axis] * view.strides[axis];
      position /= space_.sizes[axis];
    }
    return offset;
  }

  /// Returns the OR of all the steps from one tile to another, if they have so many bits.
  int64_t steps_between_tiles(const View& view, int bits) const {
    int64_t steps = 0;
    for (size_t axis = axes_.first; axis < axes_.first + axes_.rank; ++axis) {
      const int used = std::min(bits, zeros_of(space_.sizes[axis]));
      if (space_.sizes[axis] >> used > 1) steps |= view.strides[axis] * (int64_t{1} << used);
      bits -= used;
    }
    return steps;
  }

  /// Returns one more than the highest bit, below `limit`, that a lane should keep to itself:
  /// because it stays within a vector, or since lanes would not agree on where a word starts.
  int near_bits(const View& lead, int limit) const {
    int near = 0;
    for (int bit = 0; bit < limit; ++bit) {
      const int64_t bits = offset_of(lead, int64_t{1} << bit) * info_of(lead.dtype).bits;
      if ((bits > 0 && bits < 8 * kVectorBytes) ||
          (bits > 0 && bits < 32 * kVectorBytes && bits % 32 != 0))
        near = bit + 1;
    }
    return near;
  }

  int count = 0;

 private:
  static int zeros_of(int64_t number) { return std::countr_zero(static_cast<uint64_t>(number)); }

  const View& space_;
  Axes axes_;
};

}  // namespace ocblas::templates::prologue
