#include "templates/tile/structured_factor.hpp"

namespace ocblas::templates {

using ptxgen::Type;
using ptxgen::Value;

StructuredFactor::StructuredFactor(const Array& array, Structure structure, Value order)
    : dtype_(array.dtype),
      structure_(structure),
      start_(array.start),
      order_(convert(Type::u32, order)),
      larger_stride_(array.strides[structure.is_lower ? 1 : 0] * bytes_of(dtype_)),
      smaller_stride_(array.strides[structure.is_lower ? 0 : 1] * bytes_of(dtype_)) {}

Value StructuredFactor::is_in_triangle(Value line, Value k) const {
  return structure_.is_lower ? k <= line : line <= k;
}

Value StructuredFactor::fetch(Value line, Value k) const {
  const bool is_one_sided = is_triangular(structure_.form);
  const Value larger = !is_one_sided ? max(line, k) : structure_.is_lower ? line : k;
  const Value smaller = !is_one_sided ? min(line, k) : structure_.is_lower ? k : line;
  Value is_stored = larger < order_;
  if (is_one_sided)
    is_stored =
        is_stored & (structure_.form == Form::triangular ? smaller <= larger : smaller < larger);
  const Value address = start_ + convert(Type::u64, larger) * larger_stride_ +
                        convert(Type::u64, smaller) * smaller_stride_;
  return load_elements(dtype_, 1, address, is_stored)[0];
}

Value StructuredFactor::complete(Value fetched, Value line, Value k) const {
  if (structure_.form == Form::unit_triangular) return select(line == k, 1, fetched);
  if (structure_.form != Form::hermitian) return fetched;
  const Value stored = select(line == k, 0, imag(fetched));
  return complex(real(fetched), select(is_in_triangle(line, k), stored, -stored));
}

}  // namespace ocblas::templates
