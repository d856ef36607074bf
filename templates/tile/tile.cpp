#include "templates/tile/tile.hpp"

#include <algorithm>

namespace ocblas::templates {

using ptxgen::Type;
using ptxgen::Value;

namespace {

/// A transposed tile is a row of square boxes.
template <class Index>
Index swizzled_offset(const TileShape& shape, Index line, Index k) {
  const int element = bytes_of(shape.dtype);
  if (!shape.is_transposed) return line * kLineBytes + ((k * element) ^ ((line & 7) << 4));
  return ((line ^ (line & (shape.depth - 1))) + k) * kLineBytes +
         (((line & (shape.depth - 1)) * element) ^ ((k & 7) << 4));
}

}  // namespace

// The padding puts what a warp writes together into different banks.
SharedTile::SharedTile(const TileShape& its_shape, bool is_for_fma)
    : shape(its_shape),
      is_transposed(is_for_fma || shape.is_transposed),
      is_swizzled(!is_for_fma),
      pitch(is_swizzled ? kLineBytes
                        : shape.lines * bytes_of(shape.dtype) +
                              std::max(4 * bytes_of(shape.dtype), kVectorBytes)),
      bytes(pitch *
            (is_swizzled ? std::max(shape.lines, is_transposed ? shape.depth : 0) : shape.depth)) {}

Value SharedTile::offset(Value line, Value k) const {
  return is_swizzled ? swizzled_offset(shape, line, k) : line * bytes_of(shape.dtype) + k * pitch;
}

Value SharedTile::moved(Value address, int line, int k) const {
  if (!is_swizzled) return address + (line * bytes_of(shape.dtype) + k * pitch);
  const int step = swizzled_offset(shape, line, k);
  return (address ^ (step % 1024)) + step / 1024 * 1024;
}

Array listed_matrix(Array list, Value index) {
  list.start = load_list_entry(list.start, index);
  list.start = list.at_offset(list.strides[2]);
  list.strides[2] = index.builder().integer(Type::u64, 0);
  list.may_be_misaligned = true;
  return list;
}

Value start_of_matrix(const Array& array, const Values& batch) {
  Value offset = convert(Type::u64, batch[0]) * array.strides[2];
  for (size_t axis = 1; axis < batch.size(); ++axis)
    offset = offset + convert(Type::u64, batch[axis]) * array.strides[2 + axis];
  return array.at_offset(offset);
}

}  // namespace ocblas::templates
