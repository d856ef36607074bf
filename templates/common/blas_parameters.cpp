#include "templates/common/blas_parameters.hpp"

#include "ptxgen/ir/async.hpp"
#include "templates/common/conversions.hpp"

namespace ocblas::templates {

using ptxgen::Type;
using ptxgen::Value;

ScalarArgument constant_scalar(DType dtype, double value) {
  return {{}, {static_cast<int64_t>(carried_bits(Number::from_real(value), real_dtype(dtype))), 0}};
}

BandParameter<ArgumentPacker> band_argument(const BandView& view) {
  const auto start = view.address + static_cast<uint64_t>(view.origin) *
                                        static_cast<uint64_t>(bytes_of(view.dtype));
  return {static_cast<int64_t>(start),
          view.rows,
          view.columns,
          view.lowest,
          view.highest,
          view.leading,
          view.growth};
}

Value value_of(const ScalarParameter<ParameterDeclarer>& scalar, DType dtype) {
  const Type type = carried_type(dtype);
  Values parts;
  for (size_t part = 0; part < (is_complex(dtype) ? 2 : 1); ++part) {
    const Value address = scalar.addresses[part];
    const Value given = bitcast(type, convert(index_type(bits_of(type)), scalar.bits[part]));
    append(parts, address.builder().replace_if(address != 0, {&given, 1}, [&] {
      return address.builder().load(type, 1, address);
    }));
  }
  return from_parts(dtype, parts)[0];
}

Value address_of(const DeclaredVector& vector, Value index) {
  return vector.first + bitcast(Type::u64, index * vector.step);
}

Value address_of(const DeclaredBand& band, DType dtype, Value row, Value column) {
  const Value offset = row + column * band.leading + (column * (column - 1) >> 1) * band.growth;
  return band.start + bitcast(Type::u64, offset * bytes_of(dtype));
}

Value widened(Value index) { return bitcast(Type::s64, convert(Type::u64, index)); }

Value clamped(Value index, ptxgen::Input most) {
  return convert(Type::u32, bitcast(Type::u64, max(min(index, most), 0)));
}

Value load_element(DType dtype, Value address, Predicate predicate) {
  return load_elements(dtype, 1, address, predicate)[0];
}

void store_element(DType dtype, Value value, Value address) {
  store_elements(dtype, {&value, 1}, address);
}

void copy_element(DType dtype, Value to, Value from, Value is_read) {
  ptxgen::Builder& builder = to.builder();
  const int bytes = bytes_of(dtype);
  if (!builder.target().has(ptxgen::kAsyncCopies))
    return store_words(bytes, load_words(bytes, from, is_read), to);
  copy_async(to, from, bytes, select(is_read, builder.integer(Type::u32, bytes), 0));
}

void commit_element_copies(ptxgen::Builder& builder) {
  if (builder.target().has(ptxgen::kAsyncCopies)) commit_copies(builder);
}

void wait_for_element_copies(ptxgen::Builder& builder, int pending) {
  if (builder.target().has(ptxgen::kAsyncCopies)) wait_for_copies(builder, pending);
}

}  // namespace ocblas::templates
