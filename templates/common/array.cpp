#include "templates/common/array.hpp"

#include <algorithm>

#include "templates/common/indexing.hpp"

namespace ocblas::templates {

using ptxgen::Type;
using ptxgen::Value;

Value Array::at_offset(Value offset) const {
  if (offset.type() == Type::u32) {
    offset = bitcast(Type::u64, convert(Type::s64, bitcast(Type::s32, offset)));
  }
  return start + (offset << log2_of(bytes_of(dtype)));
}

Value Array::at(std::span<const Value> indices) const {
  // The slow axes come first, since a thread's vectors have those in common.
  Value offset = indices.back() * strides[indices.size() - 1];
  for (size_t axis = indices.size() - 1; axis-- > 0;)
    offset = offset + indices[axis] * strides[axis];
  return at_offset(offset);
}

Values Array::load(Value address, int length) const {
  if (layout == VectorLayout::broadcast) {
    Values copies(static_cast<size_t>(length), load_elements(dtype, 1, address, predicate)[0]);
    return copies;
  }
  if (layout == VectorLayout::forward) return load_elements(dtype, length, address, predicate);
  const Values values =
      load_elements(dtype, length, address - (length - 1) * bytes_of(dtype), predicate);
  return {values.rbegin(), values.rend()};
}

void Array::store(Value address, Values values) const {
  if (layout == VectorLayout::backward) {
    std::ranges::reverse(values);
    address = address - (std::ssize(values) - 1) * bytes_of(dtype);
  }
  store_elements(dtype, values, address);
}

void append(Values& vectors, const Values& vector) {
  vectors.insert(vectors.end(), vector.begin(), vector.end());
}

Values slice_of(const Values& vectors, size_t position, size_t length) {
  const std::span<const Value> vector = std::span(vectors).subspan(position * length, length);
  return {vector.begin(), vector.end()};
}

}  // namespace ocblas::templates
