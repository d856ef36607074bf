#include "templates/tile/tile.hpp"

namespace ocblas::templates {

using ptxgen::Type;
using ptxgen::Value;

// The padding puts what a warp reads together into different banks.
SharedTile::SharedTile(const TileShape& its_shape, bool is_for_fma)
    : shape(its_shape), is_transposed(is_for_fma || shape.is_transposed) {
  const int element = bytes_of(shape.dtype);
  const bool is_wide = element == 8 || (element == 4 && is_transposed && !is_for_fma);
  const int pitch = (is_transposed ? shape.lines : shape.depth) * element + (is_wide ? 32 : 16);
  line_step = is_transposed ? element : pitch;
  k_step = is_transposed ? pitch : element;
  bytes = pitch * (is_transposed ? shape.depth : shape.lines);
}

Value start_of_matrix(const Array& array, const Values& batch) {
  Value offset = convert(Type::u64, batch[0]) * array.strides[2];
  for (size_t axis = 1; axis < batch.size(); ++axis)
    offset = offset + convert(Type::u64, batch[axis]) * array.strides[2 + axis];
  return array.at_offset(offset);
}

}  // namespace ocblas::templates
