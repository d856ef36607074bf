#include "templates/array.hpp"

#include <algorithm>

#include "ptxgen/text.hpp"
#include "templates/axes.hpp"

namespace ocblas::templates {

using ptxgen::Type;
using ptxgen::Value;

Array Array::declare(ptxgen::Builder& builder, const std::string& name, DType dtype, Run run,
                     size_t rank, int index_bits) {
  Array array{dtype, run, builder.parameter(name, Type::u64), {}};
  for (size_t axis = 0; axis < rank; ++axis) {
    array.strides.push_back(
        builder.parameter(format_text("{}_stride{}", name, axis), index_type(index_bits)));
  }
  return array;
}

Value Array::at_offset(Value offset) const {
  if (offset.type() == Type::u32) {
    offset = bitcast(Type::u64, convert(Type::s64, bitcast(Type::s32, offset)));
  }
  return start + (offset << log2_of(bytes_of(dtype)));
}

Value Array::at(std::span<const Value> indices) const {
  // The slow axes first, since a thread's runs have those in common.
  Value offset = indices.back() * strides[indices.size() - 1];
  for (size_t axis = indices.size() - 1; axis-- > 0;)
    offset = offset + indices[axis] * strides[axis];
  return at_offset(offset);
}

Values Array::load(Value address, int length) const {
  if (run == Run::repeated) {
    Values copies(static_cast<size_t>(length), load_elements(dtype, 1, address, gate)[0]);
    return copies;
  }
  if (run == Run::forward) return load_elements(dtype, length, address, gate);
  const Values values =
      load_elements(dtype, length, address - (length - 1) * bytes_of(dtype), gate);
  return {values.rbegin(), values.rend()};
}

void Array::store(Value address, Values values) const {
  if (run == Run::backward) {
    std::ranges::reverse(values);
    address = address - (std::ssize(values) - 1) * bytes_of(dtype);
  }
  store_elements(dtype, values, address);
}

void append(Values& runs, const Values& run) { runs.insert(runs.end(), run.begin(), run.end()); }

Values run_in(const Values& runs, size_t position, size_t length) {
  const std::span<const Value> run = std::span(runs).subspan(position * length, length);
  return {run.begin(), run.end()};
}

}  // namespace ocblas::templates
