#include "templates/common/array.hpp"

#include "templates/common/conversions.hpp"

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

Values Array::load_words(int bytes, Value address, Predicate condition) const {
  const int element = bytes_of(dtype);
  if (!may_be_misaligned || bytes == element)
    return templates::load_words(dtype, bytes, address, condition);
  const Value is_aligned = (convert(Type::u32, address) & (bytes - 1)) == 0;
  const Value is_read = condition.value_or(address.builder().from_bits(Type::pred, 1));
  const Values whole = templates::load_words(dtype, bytes, address, is_read & is_aligned);
  return address.builder().replace_if(is_read & ~is_aligned, whole, [&] {
    Values words;
    for (int offset = 0; offset < bytes; offset += element) {
      const Values own = templates::load_words(dtype, element, address + offset);
      if (offset % 4 == 0) {
        append(words, own);
      } else {
        words.back() = words.back() | own[0] << offset % 4 * 8;
      }
    }
    return words;
  });
}

void Array::store_words(int bytes, const Values& words, Value address) const {
  const int element = bytes_of(dtype);
  const auto whole = [&] { templates::store_words(bytes, words, address); };
  if (!may_be_misaligned || bytes == element) return whole();
  address.builder().if_else((convert(Type::u32, address) & (bytes - 1)) == 0, whole, [&] {
    const int unit = std::max(element, 4);
    for (int offset = 0; offset < bytes; offset += element) {
      Values own =
          slice_of(words, static_cast<size_t>(offset / unit), static_cast<size_t>(unit / 4));
      if (offset % 4 != 0) own[0] = own[0] >> offset % 4 * 8;
      templates::store_words(element, own, address + offset);
    }
  });
}

Value Array::element_of(Value vector, int position) const {
  if (position == 0 || layout == VectorLayout::broadcast) return vector;
  return vector + (layout == VectorLayout::backward ? -position : position) * bytes_of(dtype);
}

Values Array::load(Value address, int length) const {
  if (gives_addresses) {
    Values addresses(static_cast<size_t>(length), bitcast(Type::s64, address));
    for (int i = 1; i < length && layout != VectorLayout::broadcast; ++i)
      addresses[static_cast<size_t>(i)] = bitcast(Type::s64, element_of(address, i));
    return addresses;
  }
  if (layout == VectorLayout::broadcast) {
    Values copies(static_cast<size_t>(length), load_elements(dtype, 1, address, predicate)[0]);
    return copies;
  }
  if (layout == VectorLayout::forward)
    return unpack(dtype, length, load_words(length * bytes_of(dtype), address, predicate));
  const Values values =
      load_elements(dtype, length, address - (length - 1) * bytes_of(dtype), predicate);
  return {values.rbegin(), values.rend()};
}

void Array::store(Value address, Values values) const {
  if (layout == VectorLayout::backward) {
    std::ranges::reverse(values);
    address = address - (std::ssize(values) - 1) * bytes_of(dtype);
  }
  store_words(static_cast<int>(values.size()) * bytes_of(dtype), pack(dtype, values), address);
}

void append(Values& vectors, const Values& vector) {
  vectors.insert(vectors.end(), vector.begin(), vector.end());
}

Values slice_of(const Values& vectors, size_t position, size_t length) {
  const std::span<const Value> vector = std::span(vectors).subspan(position * length, length);
  return {vector.begin(), vector.end()};
}

bool is_one_value(const Values& vector) {
  return std::ranges::all_of(
      vector, [&](Value x) { return x.operand().payload == vector[0].operand().payload; });
}

}  // namespace ocblas::templates
