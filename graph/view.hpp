#pragma once

#include <array>
#include <cstdint>

#include "graph/dtype.hpp"
#include "graph/structure.hpp"

namespace ocblas::graph {

inline constexpr size_t kMaxRank = 8;

/// A view says where a tensor's elements lie. Axes count from the last one, as broadcasting lines
/// them up. An axis of size 1 has stride 0, and so have all those from `rank` on, which makes equal
/// views equal and a broadcast a view as it stands.
struct View {
  /// This is the address of the element at index 0.
  uint64_t address;
  DType dtype;
  /// The rank leaves out leading axes of size 1.
  size_t rank;
  std::array<int64_t, kMaxRank> sizes;
  /// The strides count elements.
  std::array<int64_t, kMaxRank> strides;
  Structure structure{};

  /// Returns the number of elements, which must not overflow.
  int64_t count() const {
    int64_t product = 1;
    for (size_t axis = 0; axis < rank; ++axis) product *= sizes[axis];
    return product;
  }

  bool has_shape_of(const View& other) const { return rank == other.rank && sizes == other.sizes; }

  bool broadcasts_to(const View& other) const {
    for (size_t axis = 0; axis < rank; ++axis) {
      if (sizes[axis] != 1 && sizes[axis] != other.sizes[axis]) return false;
    }
    return true;
  }

  /// Returns true if both have the same elements at the same indices, in types of the same size.
  bool is_same_as(const View& other) const {
    return address == other.address && info_of(dtype).bits == info_of(other.dtype).bits &&
           has_shape_of(other) && strides == other.strides && structure == other.structure;
  }
};

}  // namespace ocblas::graph
