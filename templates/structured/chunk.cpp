#include "templates/structured/chunk.hpp"

namespace ocblas::templates::structured {

using ptxgen::Value;

Value first_column_of(const Spec& spec, const DeclaredBand& band, Value strip) {
  return max(strip * spec.strip_rows - spec.margin() - band.highest, 0);
}

Value end_column_of(const Spec& spec, const DeclaredBand& band, Value strip) {
  return min(min((strip + 1) * spec.strip_rows, band.rows) - band.lowest, band.columns);
}

Chunk::Chunk(ptxgen::Builder& builder, const Spec& spec, const Declared& parameters)
    : dtype(spec.dtype), band(parameters.a) {
  Value block = builder.block_index();
  if (spec.task == Task::scale_list) block = parameters.matrix_blocks.divide(block).remainder;
  const auto [quotient, remainder] = parameters.strips.divide(block);
  const Value most = widened(parameters.chunk_columns.size);
  strip = widened(remainder);
  number = widened(quotient);
  first_row = strip * spec.strip_rows;
  first_column = first_column_of(spec, band, strip) + number * most;
  columns = clamped(end_column_of(spec, band, strip) - first_column, most);
}

Values Chunk::load_group(Value array, Value first, int count) const {
  const int bytes = bytes_of(dtype);
  Values elements;
  for (int i = 0; i < count; i += kVectorBytes / bytes)
    append(elements, load_elements(dtype, kVectorBytes / bytes, array + first * bytes + i * bytes));
  return elements;
}

}  // namespace ocblas::templates::structured
